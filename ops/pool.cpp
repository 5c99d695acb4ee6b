#include "ops/pool.h"

#include <cmath>

#include "ops/gemm.h"
#include "ops/patches.h"
#include "ops/positions.h"

namespace ingot {
namespace {

double pool_window(Pool::Kind kind, const double* channel, int64_t channels,
                   const std::vector<int64_t>& pixels) {
  double largest = -std::numeric_limits<double>::infinity(), sum = 0, count = 0;
  for (const int64_t pixel : pixels) {
    if (pixel == TapTable::in_padding && kind == Pool::Kind::padded_average) ++count;
    if (pixel < 0) continue;
    const double x = channel[pixel * channels];
    if (x > largest || std::isnan(x)) largest = x;
    sum += x;
    ++count;
  }
  return kind == Pool::Kind::max ? largest : sum / count;
}

/// For the types that the kernels lack.
Value pool_of_patches(Pool::Kind kind, Value x, Window window) {
  if (kind == Pool::Kind::max)
    return amax(patches(x, window, filled(x.graph(), {}, x.dtype(), -HUGE_VAL)), {2});
  const Value total = sum(patches(x, window), {2});
  Shape counted = joined({1, 1}, dims_between(x.shape(), 2, x.rank()));
  for (int i = 2; kind == Pool::Kind::padded_average && i < x.rank(); ++i)
    counted[i] += std::exchange(window.axes[i - 2].pad_before, 0) +
                  std::exchange(window.axes[i - 2].pad_after, 0);
  Value counts = sum(patches(filled(x.graph(), counted, x.dtype(), 1), window), {2});
  for (int i = 2; i < x.rank(); ++i) counts = slice(counts, i, 0, total.size(i));
  return total / counts;
}

Value add_pool(Pool::Kind kind, Value x, const Extents& taps, const PoolOptions& options) {
  Window window = Window::of(x.rank() - 2, taps, options.stride.empty() ? taps : options.stride,
                             options.dilation, options.padding);
  window.ceil_mode = options.ceil_mode;
  if (x.dtype() == DType::f64) return pool_of_patches(kind, x, window);
  if (is_narrow_integer(x.dtype()) && kind == Pool::Kind::max)
    return cast(add_pool(kind, cast(x, DType::f32), taps, options), x.dtype());
  return to_channels_first(x.graph().add(Pool{kind, window}, {to_channels_last(x)}));
}

}  // namespace

std::string to_string(Pool::Kind kind) {
  constexpr std::array names{"max", "average", "padded_average"};
  return names.at(static_cast<size_t>(kind));
}

std::string Pool::attributes() const { return to_string(kind) + " " + to_string(window); }

Validity Pool::validate(Operands in) const {
  const bool takes_bytes = kind == Kind::max && in.size() == 1 && is_byte(in[0].dtype);
  const Validity validity = takes_bytes ? Validity() : takes_floats_of_one_type(in, 1);
  return validity ? window.validate(in[0].shape) : validity;
}

Type Pool::infer(Operands in) const {
  return {is_byte(in[0].dtype) ? DType::f32 : in[0].dtype,
          window.result_shape(in[0].shape, in[0].shape.back())};
}

DimMap Pool::extract_dims(Operands in) const {
  const int last = in[0].rank() - 1;
  DimMap map;
  map.dims.push_back({"M", element_count(dims_between(infer(in).shape, 0, last)), {}});
  map.add("N", in, {{0, {last}}});
  map.dims.push_back({"K", element_count(window.taps()), {}});
  return map;
}

Tensor Pool::evaluate(Tensors in) const {
  const Pool known{kind, window.evaluated(in.sizes)};
  Tensor result(DType::f64, ingot::evaluate(known.infer(std::vector{in[0].type()}).shape, {}));
  if (result.size() == 0) return result;

  const int64_t batch = result.shape().front(), channels = result.shape().back();
  const Tensor images = in[0].cast(DType::f64);
  const TapTable table(known.window, images.shape());
  double* to = result.values<double>().data();
  for (int64_t i = 0; i < batch; ++i) {
    const double* image = images.values<double>().data() + i * (images.size() / batch);
    for (int64_t output = 0; output < table.outputs(); ++output) {
      const std::vector<int64_t> pixels = table.taps_of(output);
      for (int64_t c = 0; c < channels; ++c) *to++ = pool_window(kind, image + c, channels, pixels);
    }
  }
  return result;
}

Value max_pool(Value x, const Extents& kernel_size, const PoolOptions& options) {
  return add_pool(Pool::Kind::max, x, kernel_size, options);
}

Value avg_pool(Value x, const Extents& kernel_size, const PoolOptions& options) {
  return add_pool(options.count_include_pad ? Pool::Kind::padded_average : Pool::Kind::average, x,
                  kernel_size, options);
}

}  // namespace ingot
