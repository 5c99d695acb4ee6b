#include "ops/conv.h"

#include "ops/elementwise.h"
#include "ops/gemm.h"
#include "ops/patches.h"

namespace ingot {
namespace {

/// What the windows of some output pixels of one image read, as [groups, pixels, taps * depth].
Tensor gather_patches(const double* image, const TapTable& table, int64_t first, int64_t pixels,
                      int64_t groups, int64_t taps, int64_t depth) {
  Tensor patches(DType::f64, {groups, pixels, taps * depth});
  double* const to = patches.values<double>().data();
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    const std::vector<int64_t> sources = table.taps_of(first + pixel);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t group = 0; sources[tap] >= 0 && group < groups; ++group) {
        std::copy_n(image + (sources[tap] * groups + group) * depth, depth,
                    to + ((group * pixels + pixel) * taps + tap) * depth);
      }
    }
  }
  return patches;
}

Tensor looked_up(const Tensor& bytes, const Tensor& table) {
  Tensor images = bytes.cast(DType::f64);
  const Tensor meanings = table.cast(DType::f64);
  for (int64_t i = 0; double& x : images.values<double>()) {
    const int64_t channel = i++ % table.shape().front();
    x = meanings.values<double>()[channel * Conv::table_width + static_cast<int64_t>(x)];
  }
  return images;
}

}  // namespace

std::string Conv::attributes() const {
  return to_string(window) + (groups == 1 ? "" : fmt::format(" groups={}", groups)) +
         (has_table ? " by table" : "");
}

Validity Conv::validate(Operands in) const {
  if (has_table) {
    if (in.size() != 3) return takes_operands(in, 3);
    return Conv{window, groups}
        .validate(std::vector{Type{in[2].dtype, in[0].shape}, in[1]})
        .require(in[0].dtype == DType::u8 && groups == 1 && in[1].rank() > 0 &&
                     in[2].shape == Shape{in[1].shape.back(), table_width},
                 "{} is no table for the one group of {}", in[2], in[0]);
  }
  Validity validity = takes_factors(in, widens_weights);
  if (!validity) return validity;
  const Shape &images = in[0].shape, &weights = in[1].shape;
  validity = window.validate(images);
  validity.require(!window.ceil_mode, "a convolution has no ceil mode")
      .require(is_static(weights) && weights.size() == images.size() &&
                   dims_between(weights, 1, window.rank() + 1) == to_shape(window.taps()),
               "the weights {} do not suit a window of {}", weights, window.taps());
  if (!validity) return validity;
  return validity
      .require(groups >= 1 && weights.front().value() % groups == 0,
               "{} output channels do not make {} equal groups", weights.front(), groups)
      .require_any({equals(images.back(), weights.back() * groups)},
                   "the input has {} channels, but the weights take {} x {} (channels x groups)",
                   images.back(), weights.back(), groups);
}

Type Conv::infer(Operands in) const {
  return {in[widens_weights ? 0 : 1].dtype, window.result_shape(in[0].shape, in[1].shape.front())};
}

DimMap Conv::extract_dims(Operands in) const {
  const int last = in[0].rank() - 1;
  DimMap map;
  map.dims.push_back({"M", element_count(dims_between(infer(in).shape, 0, last)), {}});
  return map.add("N", in, {{1, {0}}}).add("K", in, {{1, axis_range(1, last + 1)}});
}

Tensor Conv::evaluate(Tensors in) const {
  const Conv known{window.evaluated(in.sizes), groups};
  Tensor result(DType::f64,
                ingot::evaluate(known.infer(std::vector{in[0].type(), in[1].type()}).shape, {}));
  if (result.size() == 0 || in[1].size() == 0) return result;

  const int64_t batch = result.shape().front(), outputs = result.shape().back();
  const int64_t taps = element_count(window.taps()), depth = in[1].shape().back();
  const Tensor images = has_table ? looked_up(in[0], in[2]) : in[0].cast(DType::f64);
  const Tensor weights = in[1].cast(DType::f64).reshaped({groups, outputs / groups, taps * depth});
  const TapTable table(known.window, images.shape());
  constexpr int64_t most_patch_elements = 1 << 20;
  const int64_t block = most_patch_elements / (groups * taps * depth) + 1;

  double* to = result.values<double>().data();
  for (int64_t i = 0; i < batch; ++i) {
    const double* image = images.values<double>().data() + i * (images.size() / batch);
    for (int64_t first = 0; first < table.outputs(); first += block) {
      const int64_t pixels = std::min(block, table.outputs() - first);
      const std::vector factors{gather_patches(image, table, first, pixels, groups, taps, depth),
                                weights};
      const Tensor sums = Gemm{Layout::rcr}.evaluate({factors, {}}).transposed({1, 0, 2});
      to = std::ranges::copy(sums.values<double>(), to).out;
    }
  }
  return result;
}

Value conv(Value x, Value weight, std::optional<Value> bias, const ConvOptions& options) {
  if (weight.rank() != x.rank() || !is_static(weight.shape())) {
    fail("the weight needs a static shape with as many axes as the input {}, but is {}", x.shape(),
         weight.shape());
  }
  const Extents taps = evaluate(dims_between(weight.shape(), std::min(x.rank(), 2), x.rank()), {});
  const Conv op{Window::of(x.rank() - 2, taps, options.stride, options.dilation, options.padding),
                options.groups};
  const Value y = computed_type(x.dtype()) == DType::f32
                      ? x.graph().add(op, {to_channels_last(x), to_channels_last(weight)})
                      : to_channels_last(conv_of_patches(x, weight, op.window, op.groups));
  if (!bias) return to_channels_first(y);
  if (bias->type() != Type{y.dtype(), {y.size(-1)}})
    fail("the bias must be {}, not {}", Type{y.dtype(), {y.size(-1)}}, bias->type());
  return to_channels_first(y + *bias);
}

}  // namespace ingot
