#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {
namespace {

Ref fold(Draft& d) {
  const Ref x = d.anything(1);
  if (x.rank() == 4 && d.one_in(4)) return d.add("global_avg_pool", {x});
  Axes axes = d.permutation(x.rank());
  axes.resize(d.one_in(2) ? 1 : d.between(0, x.rank()));
  std::string options = fmt::format("axes: {}, keepdim: {}", axes, d.one_in(2));
  if (is_float(x.dtype()) && d.one_in(6)) options += ", type: f32";
  return d.add(d.any_of({"sum", "sum", "mean", "mean", "prod", "amax", "amin"}), {x}, options);
}

Ref position(Draft& d) {
  const Ref x = d.anything(1);
  std::string options = fmt::format("keepdim: {}, last_wins: {}", d.one_in(2), d.one_in(3));
  if (!d.one_in(5)) options += fmt::format(", axis: {}", d.axis(x.rank()));
  return d.add(d.any_of({"argmax", "argmin"}), {x}, options);
}

Ref running_sum(Draft& d) {
  const Ref x = d.anything(1);
  return d.add("cumsum", {x},
               fmt::format("axis: {}, exclusive: {}, reverse: {}", d.axis(x.rank()), d.one_in(3),
                           d.one_in(3)));
}

Ref probabilities(Draft& d) {
  const Ref x = d.floats(1);
  return d.add(d.any_of({"softmax", "log_softmax"}), {x},
               fmt::format("axis: {}", d.one_in(2) ? -1 : d.axis(x.rank())));
}

Ref normalization(Draft& d) {
  const Ref x = d.floats(1);
  const int first = d.one_in(3) ? normalize_axis(d.axis(x.rank()), x.rank()) : x.rank() - 1;
  const bool centres = d.one_in(2);
  std::vector<Operand> operands{x};
  for (int64_t more = d.between(0, centres ? 2 : 1); more > 0; --more)
    operands.emplace_back(d.source(dims_between(x.shape(), first, x.rank()), x.dtype()));
  return d.add(centres ? "layer_norm" : "rms_norm", operands,
               fmt::format("first_axis: {}, epsilon: {}", first, d.any_of({1e-5, 1e-12, 0.1})));
}

Ref pooling(Draft& d) {
  const Ref x = image(d);
  Extents kernel, stride, padding;
  for (int axis = 2; axis < x.rank(); ++axis) {
    kernel.push_back(d.between(1, 4));
    stride.push_back(d.between(1, 3));
    padding.push_back(d.between(0, kernel.back() / 2));
  }
  const std::string options =
      fmt::format("kernel_size: {}, stride: {}, padding: {}, dilation: {}, ceil_mode: {}", kernel,
                  stride, padding, d.one_in(5) ? 2 : 1, d.one_in(3));
  if (d.one_in(2)) return d.add("max_pool", {x}, options);
  return d.add("avg_pool", {x}, fmt::format("{}, count_include_pad: {}", options, d.one_in(2)));
}

}  // namespace

std::vector<Move> reduction_moves() {
  return {fold, fold, fold, position, running_sum, probabilities, normalization, pooling};
}

}  // namespace ingot::fuzz
