// Fourier transforms as products, and the windows and filters that go with them.
#include <numbers>

#include "frontends/onnx/operators.h"
#include "frontends/onnx/tensors.h"
#include "ops/elementwise.h"
#include "ops/flow.h"
#include "ops/positions.h"

namespace ingot {
namespace {

constexpr double tau = 2 * std::numbers::pi;

struct Complex {
  Value real;
  std::optional<Value> imaginary;

  Complex map(const std::function<Value(Value)>& change) const {
    return {change(real), imaginary ? std::optional(change(*imaginary)) : std::nullopt};
  }
};

/// With a product of reals that is either that of matrices or that of elements.
Complex multiplied(const Complex& a, const Complex& b, Value (*product)(Value, Value)) {
  const Value real = product(a.real, b.real), imaginary = product(a.real, b.imaginary.value());
  if (!a.imaginary) return {real, imaginary};
  return {real - product(*a.imaginary, b.imaginary.value()),
          imaginary + product(*a.imaginary, b.real)};
}

/// The powers row * column of a root of unity of that order.
Complex roots(Value like, const Dim& rows, const Dim& columns, const Dim& order, double sign) {
  Graph& graph = like.graph();
  const Value angles =
      cast(fmod(unsqueeze(iota(graph, rows), 1) * iota(graph, columns), order), like.dtype()) *
      tau / order;
  return {cos(angles), sin(angles) * sign};
}

/// The first `bins` of the transform of the last axis. A long one is split into two short ones.
Complex transformed(const Complex& x, const Dim& bins, double sign) {
  constexpr int64_t longest_product = 512;
  const Dim length = x.real.size(-1);
  int64_t rows = length.is_static() && length.value() > longest_product
                     ? std::llround(std::sqrt(length.value()))
                     : 1;
  while (rows > 1 && length.value() % rows != 0) --rows;
  if (rows == 1) return multiplied(x, roots(x.real, length, bins, length, sign), matmul);
  const Dim columns = length.value() / rows;
  const Shape outer = dims_between(x.real.shape(), 0, x.real.rank() - 1);
  const auto turned = [](Value part) { return transpose(part); };
  const Complex down = transformed(
      x.map([&](Value part) { return transpose(reshape(part, joined(outer, {rows, columns}))); }),
      rows, sign);
  const Complex twisted = multiplied(down, roots(x.real, columns, rows, length, sign),
                                     [](Value a, Value b) { return a * b; });
  return transformed(twisted.map(turned), columns, sign).map([&](Value part) {
    return slice(flatten(transpose(part), -2), -1, 0, bins);
  });
}

Complex complex_of(Value x) {
  if (x.rank() < 2 || (x.size(-1) != 1 && x.size(-1) != 2))
    fail("a signal needs a last axis of 1 or 2, but is {}", x.shape());
  return {widened(select(x, -1, 0)),
          x.size(-1) == 2 ? std::optional(widened(select(x, -1, 1))) : std::nullopt};
}

Value import_dft(OnnxNode& node) {
  const Value given = node.input(0);
  const Extents axes = node.opset() < 20        ? Extents{node.integer("axis", 1)}
                       : node.optional_input(2) ? node.integers(2)
                                                : Extents{-2};
  const int axis = normalize_axis(axes.at(0), given.rank());
  if (axis == given.rank() - 1)
    fail("the last axis holds the parts of a number, and cannot be transformed");
  const bool is_inverse = node.flag("inverse"), is_one_sided = node.flag("onesided"),
             gives_reals = is_inverse && is_one_sided;
  const Dim &size = given.size(axis), length = node.optional_input(1) ? node.size_of(node.list(1))
                                               : gives_reals          ? 2 * (size - 1)
                                                                      : size;
  const Value bin = iota(node.graph(), length);
  const Complex x = complex_of(given).map([&](Value part) {
    Shape after(part.rank(), 0);
    after.back() = length - size;
    part = transpose(part, axis, -1);
    part = reshape(pad(part, Shape(part.rank(), 0), after),
                   joined(dims_between(part.shape(), 0, part.rank() - 1), {length}));
    // Each bin of one side stands for its mirror image too.
    return gives_reals ? where(greater(bin * 2, length), 0,
                               where(equal(fmod(bin * 2, length), 0), part, part * 2))
                       : part;
  });
  const Complex y =
      transformed(x, is_one_sided && !is_inverse ? floor_div(length, 2) + 1 : length,
                  is_inverse ? 1 : -1)
          .map([&](Value part) {
            return transpose(cast(is_inverse ? part / length : part, given.dtype()), axis, -1);
          });
  return gives_reals ? unsqueeze(y.real, -1) : stack({y.real, y.imaginary.value()}, -1);
}

Value import_stft(OnnxNode& node) {
  const Value given = node.input(0), signal = given.rank() == 2 ? unsqueeze(given, -1) : given;
  const std::optional<Value> window = node.optional_input(2);
  if (signal.rank() != 3) fail("takes [batch, samples, 1 or 2], not {}", given.shape());
  const Dim step = node.size_of(node.list(1)), length = node.optional_input(3)
                                                            ? node.size_of(node.list(3))
                                                        : window ? window->size(0)
                                                                 : signal.size(1);
  node.graph().require(Validity()
                           .require_any({at_most(1, step)}, "the step {} is not positive", step)
                           .require_any({at_most(length, signal.size(1))},
                                        "a frame of {} is longer than the signal of {}", length,
                                        signal.size(1)));
  const Value positions =
      unsqueeze(iota(node.graph(), floor_div(signal.size(1) - length, step) + 1), 1) * step +
      iota(node.graph(), length);
  const Complex frames = complex_of(signal).map([&](Value part) {
    return window ? gather(part, positions, 1) *
                        widened(with_shape(*window, {length}, "the shape of the window"))
                  : gather(part, positions, 1);
  });
  const Complex y =
      transformed(frames, node.flag("onesided", true) ? floor_div(length, 2) + 1 : length, -1);
  return cast(stack({y.real, y.imaginary.value()}, -1), given.dtype());
}

Value as_output_type(OnnxNode& node, Value x) {
  return cast(x, onnx_dtype(node.integer("output_datatype", 1)));
}

Value cosine_window(OnnxNode& node, double constant, double first, double second = 0) {
  const Dim size = node.size_of(node.list(0));
  const Value angles = cast(iota(node.graph(), size), DType::f64) * tau /
                       (node.flag("periodic", true) ? size : size - 1);
  return as_output_type(node, constant - cos(angles) * first + cos(angles * 2) * second);
}

Value import_hamming_window(OnnxNode& node) {
  if (node.opset() < 29) return cosine_window(node, 25.0 / 46, 21.0 / 46);
  return cosine_window(node, node.real("alpha", 0.54), node.real("beta", 0.46));
}

/// Triangles between whole bins, whose corners are evenly spaced in mels.
Value import_mel_weight_matrix(OnnxNode& node) {
  const Dim filters = node.size_of(node.list(0)), length = node.size_of(node.list(1));
  const auto scalar = [&](size_t i) { return cast(reshape(node.input(i), {}), DType::f64); };
  const Value low = log1p(scalar(3) / 700), step = (log1p(scalar(4) / 700) - low) / (filters + 2);
  const Value corners =
      floor(expm1(cast(iota(node.graph(), filters + 2), DType::f64) * step + low) * 700 *
            (length + 1) / scalar(2));
  const auto corner = [&](int i) { return slice(corners, 0, i, filters + i); };
  const Value bin = unsqueeze(cast(iota(node.graph(), floor_div(length, 2) + 1), DType::f64), 1);
  const Value slope = where(less(bin, corner(1)), (bin - corner(0)) / (corner(1) - corner(0)),
                            (corner(2) - bin) / (corner(2) - corner(1)));
  return as_output_type(node, where(equal(bin, corner(1)), 1, relu(slope)));
}

}  // namespace

OnnxOperators signal_operators() {
  using N = OnnxNode&;
  return {
      {"BlackmanWindow", [](N n) { return cosine_window(n, 0.42, 0.5, 0.08); }},
      {"DFT", import_dft},
      {"HammingWindow", import_hamming_window},
      {"HannWindow", [](N n) { return cosine_window(n, 0.5, 0.5); }},
      {"MelWeightMatrix", import_mel_weight_matrix},
      {"STFT", import_stft},
  };
}

}  // namespace ingot
