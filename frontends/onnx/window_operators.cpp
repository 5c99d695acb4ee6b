// Convolution and pooling.
#include "frontends/onnx/operators.h"
#include "frontends/onnx/window_attributes.h"
#include "ops/ops.h"
#include "ops/patches.h"

namespace ingot {
namespace {

Value import_conv_transpose(OnnxNode& node) {
  const Value x = node.input(0), weight = node.input(1);
  WindowAttributes window(node, x, weight);
  const size_t rank = window.taps.size();
  const Extents extra = node.attribute<Extents>("output_padding").value_or(Extents(rank, 0));
  const std::optional<Extents> stated = node.attribute<Extents>("output_shape");
  if (extra.size() != rank || (stated && stated->size() < rank))
    fail("output_padding and output_shape need a size for each of {} axes", rank);
  for (size_t i = 0; (stated || window.auto_pad.starts_with("SAME")) && i < rank; ++i) {
    const Dim& size = x.shape()[2 + i];
    const Dim whole = (size - 1) * window.stride[i] + window.window().axes[i].span() + extra[i];
    const Dim surplus = stated ? whole - (*stated)[stated->size() - rank + i]
                               : max(whole - size * window.stride[i], 0);
    window.padding[i] = window.auto_pad == "SAME_UPPER" ? floor_div(max(surplus, 0), 2)
                                                        : ceil_div(max(surplus, 0), 2);
    window.padding[rank + i] = surplus - window.padding[i];
  }
  return conv_transpose(x, weight, node.optional_input(2),
                        {window.stride, window.padding, window.dilation, node.integer("group", 1)},
                        extra);
}

PoolOptions pool_options(OnnxNode& node, Value x, const Extents& taps) {
  const WindowAttributes window(node, x, taps);
  return {window.stride, window.padding, window.dilation,
          node.flag("ceil_mode") && window.auto_pad.empty()};
}

Window pool_window(OnnxNode& node) {
  const WindowAttributes attributes(node, node.input(0), node.required<Extents>("kernel_shape"));
  Window window = attributes.window();
  window.ceil_mode = node.flag("ceil_mode") && attributes.auto_pad.empty();
  return window;
}

/// Where in the flattened input each maximum lies.
Value positions_of_maxima(OnnxNode& node) {
  const Value x = node.input(0);
  Axes order = axis_range(0, x.rank());
  if (node.flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const Value positions = permute(
      reshape(iota(node.graph(), element_count(x.shape())), dims_at(x.shape(), order)), order);
  const Window window = pool_window(node);
  const Value best = argmax(patches(as_real(x), window, -HUGE_VAL), 2, true);
  return squeeze(node.graph().add(GatherElements{2}, {patches(positions, window, -1), best}), 2);
}

std::vector<Value> import_max_pool(OnnxNode& node) {
  node.ignore("storage_order");
  const auto taps = node.required<Extents>("kernel_shape");
  const Value y = max_pool(node.input(0), taps, pool_options(node, node.input(0), taps));
  if (node.output_count() == 1) return {y};
  return {y, positions_of_maxima(node)};
}

Value import_lp_pool(OnnxNode& node) {
  const auto p = static_cast<double>(node.integer("p", 2));
  const Value x = node.input(0);
  return cast(pow(sum(patches(pow(abs(as_real(x)), p), pool_window(node)), {2}), 1 / p), x.dtype());
}

Value import_lrn(OnnxNode& node) {
  const Value x = node.input(0);
  const auto size = node.required<int64_t>("size");
  if (x.rank() < 2 || size < 1) fail("cannot normalise {} over {} channels", x.shape(), size);
  const Value wide = as_real(x),
              squares = reshape(wide * wide, {x.size(0), 1, x.size(1),
                                              element_count(dims_between(x.shape(), 2, x.rank()))});
  const Value means =
      avg_pool(squares, {size, 1}, {.stride = {1}, .padding = {(size - 1) / 2, 0, size / 2, 0}});
  return cast(
      wide * exp(log(reshape(means, x.shape()) * node.real("alpha", 1e-4) + node.real("bias", 1)) *
                 -node.real("beta", 0.75)),
      x.dtype());
}

}  // namespace

Value average_pool_of(OnnxNode& node, Value x) {
  const auto taps = node.required<Extents>("kernel_shape");
  PoolOptions options = pool_options(node, x, taps);
  options.count_include_pad = node.flag("count_include_pad");
  return avg_pool(x, taps, options);
}

OnnxOperators window_operators() {
  return {
      {"AveragePool", [](OnnxNode& n) { return average_pool_of(n, n.input(0)); }},
      {"Conv", [](OnnxNode& n) { return conv_of(n, n.input(0), n.input(1), n.optional_input(2)); }},
      {"ConvTranspose", import_conv_transpose},
      {"LpPool", import_lp_pool},
      {"LRN", import_lrn},
      {"MaxPool", import_max_pool},
  };
}

}  // namespace ingot
