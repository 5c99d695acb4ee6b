#include "frontends/onnx/window_attributes.h"

namespace ingot {
namespace {

Extents list(OnnxNode& node, std::string_view name, size_t count, int64_t otherwise) {
  Extents values = node.attribute<Extents>(name).value_or(Extents(count, otherwise));
  if (values.size() != count)
    fail("attribute '{}' must hold {} values, but is {}", name, count, values);
  return values;
}

Extents taps_of(OnnxNode& node, Value weight) {
  if (weight.rank() < 3 || !is_static(weight.shape()))
    fail("the weight needs a static shape of three axes or more, but is {}", weight.shape());
  Extents taps = evaluate(dims_between(weight.shape(), 2, weight.rank()), {});
  if (const auto stated = node.attribute<Extents>("kernel_shape"); stated && *stated != taps)
    fail("kernel_shape is {}, but the weight is {}", *stated, weight.shape());
  return taps;
}

}  // namespace

WindowAttributes::WindowAttributes(OnnxNode& node, Value x, const Extents& taps)
    : taps(taps),
      stride(list(node, "strides", taps.size(), 1)),
      dilation(list(node, "dilations", taps.size(), 1)),
      padding(to_shape(list(node, "pads", 2 * taps.size(), 0))),
      auto_pad(node.text("auto_pad", "")) {
  if (std::ssize(taps) != x.rank() - 2)
    fail("a kernel of {} does not suit the input {}", taps, x.shape());
  if (auto_pad == "NOTSET") auto_pad.clear();
  if (auto_pad.empty()) return;
  if (auto_pad != "VALID" && auto_pad != "SAME_UPPER" && auto_pad != "SAME_LOWER")
    fail("auto_pad must be NOTSET, VALID, SAME_UPPER or SAME_LOWER, not {}", in_quotes(auto_pad));
  if (padding != Shape(padding.size(), 0))
    fail("auto_pad={} cannot be combined with the pads {}", auto_pad, padding);

  for (size_t i = 0; auto_pad != "VALID" && i < taps.size(); ++i) {
    if (stride[i] < 1) fail("a stride must be positive, but is {}", stride[i]);
    if (taps[i] < 1) fail("a kernel's size must be positive, but is {}", taps[i]);
    const Dim& size = x.shape()[i + 2];
    const Dim span = WindowAxis{taps[i], stride[i], dilation[i]}.span();
    const Dim total = max((ceil_div(size, stride[i]) - 1) * stride[i] + span - size, 0);
    padding[i] = auto_pad == "SAME_UPPER" ? floor_div(total, 2) : ceil_div(total, 2);
    padding[taps.size() + i] = total - padding[i];
  }
}

WindowAttributes::WindowAttributes(OnnxNode& node, Value x, Value weight)
    : WindowAttributes(node, x, taps_of(node, weight)) {}

Value conv_of(OnnxNode& node, Value x, Value weight, std::optional<Value> bias) {
  const WindowAttributes window(node, x, weight);
  return conv(x, weight, bias,
              {window.stride, window.padding, window.dilation, node.integer("group", 1)});
}

}  // namespace ingot
