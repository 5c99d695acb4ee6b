// Softmax and the norms. They work in f32 or wider.
#include "frontends/onnx/operators.h"
#include "ops/constants.h"
#include "ops/ops.h"

namespace ingot {
namespace {

using AxisList = std::vector<int64_t>;

Value wide_floats(Value x) {
  if (!is_float(x.dtype())) fail("takes floats, not {}", x.type());
  return widened(x);
}

AxisList axes_from(int64_t first, Value x) {
  const Axes axes = axis_range(normalize_axis(first, x.rank()), x.rank());
  return {axes.begin(), axes.end()};
}

double epsilon(OnnxNode& node) {
  node.ignore("stash_type");
  return node.real("epsilon", 1e-5);
}

OnnxOperator softmax_of(Value (*build)(Value, int64_t)) {
  return [=](OnnxNode& node) {
    const Value x = node.input(0);
    if (node.opset() >= 13) return build(x, node.integer("axis", -1));
    // Before that, all the axes from `axis` on count as one.
    return reshape(build(flatten(x, node.integer("axis", 1)), -1), x.shape());
  };
}

/// A vector with one value per position of axis 1 of `x`, shaped to broadcast against it.
Value per_channel(Value x, Value parameter) {
  const Dim channels = x.rank() > 1 ? x.size(1) : 1;
  x.graph().require(Validity()
                        .require(parameter.rank() == 1, "{} is not a vector", parameter.type())
                        .require_any({equals(element_count(parameter.shape()), channels)},
                                     "{} does not hold one value per channel of {}",
                                     parameter.type(), x.type()));
  return reshape(cast(wide_floats(parameter), computed_type(x.dtype())),
                 joined({channels}, Shape(std::max(x.rank() - 2, 0), 1)));
}

bool holds_only(Value x, double number) {
  constexpr int64_t most_groups = 1024;
  const std::optional<Tensor> known = peek(x, most_groups);
  return known && std::ranges::count(known->to_vector<double>(), number) == known->size();
}

Value import_batch_normalization(OnnxNode& node) {
  node.ignore("momentum");
  if (node.flag("training_mode"))
    fail("training mode is not supported; export the model in evaluation mode");
  if (!node.flag("spatial", true)) fail("spatial=0 is not supported");
  const Value x = wide_floats(node.input(0));
  const Value scale = per_channel(x, node.input(1)), bias = per_channel(x, node.input(2));
  const Value average = per_channel(x, node.input(3)), variance = per_channel(x, node.input(4));
  return cast((x - average) * (scale / sqrt(variance + epsilon(node))) + bias,
              node.input(0).dtype());
}

Value import_instance_normalization(OnnxNode& node) {
  const Value x = node.input(0);
  const Value y = normalize(Norm::Kind::layer, x, epsilon(node), 2);
  const Value scale = per_channel(x, node.input(1)), bias = per_channel(x, node.input(2));
  // PyTorch exports a group norm as an instance norm that has ones and zeros for these.
  if (!x.as<Reshape>() || !holds_only(node.input(1), 1) || !holds_only(node.input(2), 0))
    return cast(y * scale + bias, x.dtype());
  fix_weights_behind(scale);
  fix_weights_behind(bias);
  return cast(y, x.dtype());
}

Value import_group_normalization(OnnxNode& node) {
  const Value x = node.input(0);
  const auto groups = node.required<int64_t>("num_groups");
  const std::optional<Dim> group_size = groups > 0 ? exact_div(x.size(1), groups) : std::nullopt;
  if (!group_size) fail("{} channels do not make {} equal groups", x.size(1), groups);
  const Dim length = *group_size * element_count(dims_between(x.shape(), 2, x.rank()));
  const Value grouped =
      normalize(Norm::Kind::layer, reshape(x, {x.size(0), groups, length}), epsilon(node));
  const auto parameter = [&](size_t i) {
    if (node.opset() >= 21) return per_channel(x, node.input(i));
    // Before that, the scale and the bias belong to groups, not to channels.
    return per_channel(
        x, flatten(broadcast_to(per_channel(grouped, node.input(i)), {groups, *group_size})));
  };
  return cast(reshape(grouped, x.shape()) * parameter(1) + parameter(2), x.dtype());
}

std::vector<Value> import_layer_normalization(OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", -1);
  const Value y = layer_norm(x, node.input(1), node.optional_input(2), epsilon(node), axis);
  if (node.output_count() == 1) return {y};
  const Value wide = wide_floats(x), average = mean(wide, axes_from(axis, x), true);
  const Value variance = mean(pow(wide - average, 2), axes_from(axis, x), true);
  return {y, cast(average, DType::f32), cast(1 / sqrt(variance + epsilon(node)), DType::f32)};
}

Value import_rms_normalization(OnnxNode& node) {
  const Value x = node.input(0), scale = node.input(1);
  return cast(rms_norm(x.dtype() == scale.dtype() ? x : wide_floats(x), scale, epsilon(node),
                       node.integer("axis", -1)),
              scale.dtype());
}

Value import_lp_normalization(OnnxNode& node) {
  const Value x = wide_floats(node.input(0));
  const AxisList axes{node.integer("axis", -1)};
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) fail("p must be 1 or 2, not {}", p);
  const Value norm = p == 1 ? sum(abs(x), axes, true) : sqrt(sum(x * x, axes, true));
  return cast(where(equal(norm, 0), 0, x / norm), node.input(0).dtype());
}

Value import_mean_variance_normalization(OnnxNode& node) {
  const AxisList axes = node.attribute<AxisList>("axes").value_or(AxisList{0, 2, 3});
  const Value x = wide_floats(node.input(0)), centred = x - mean(x, axes, true);
  return cast(centred / (sqrt(mean(centred * centred, axes, true)) + 1e-9), node.input(0).dtype());
}

}  // namespace

OnnxOperators normalization_operators() {
  return {
      {"BatchNormalization", import_batch_normalization},
      {"GroupNormalization", import_group_normalization},
      {"InstanceNormalization", import_instance_normalization},
      {"LayerNormalization", import_layer_normalization},
      {"LogSoftmax", softmax_of(log_softmax)},
      {"LpNormalization", import_lp_normalization},
      {"MeanVarianceNormalization", import_mean_variance_normalization},
      {"RMSNormalization", import_rms_normalization},
      {"SimplifiedLayerNormalization", import_rms_normalization},
      {"Softmax", softmax_of(softmax)},
  };
}

}  // namespace ingot
