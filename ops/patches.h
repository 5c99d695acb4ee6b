#pragma once

#include "ops/window.h"

namespace ingot {

/// What a window reads of x [batch, channels, spatial...], as [batch, channels, taps, spatial...].
/// It serves the windows that have no kernel, such as those over integers.
Value patches(Value x, const Window& window, const Argument& fill = 0);

/// A convolution as a product of such patches, in any type that `matmul` takes.
Value conv_of_patches(Value x, Value weight, const Window& window, int64_t groups);

}  // namespace ingot
