#pragma once

#include "frontends/onnx/node.h"
#include "ops/window.h"

namespace ingot {

/// The attributes that convolutions and pools share, with a value for each spatial axis.
struct WindowAttributes {
  WindowAttributes(OnnxNode& node, Value x, const Extents& taps);
  /// Those of a convolution, whose weight has the taps.
  WindowAttributes(OnnxNode& node, Value x, Value weight);

  Window window() const {
    return Window::of(static_cast<int>(taps.size()), taps, stride, dilation, padding);
  }

  Extents taps, stride, dilation;
  Shape padding;
  std::string auto_pad;  ///< Empty if the padding is explicit.
};

/// The convolution that a node's attributes describe.
Value conv_of(OnnxNode& node, Value x, Value weight, std::optional<Value> bias);
Value average_pool_of(OnnxNode& node, Value x);

}  // namespace ingot
