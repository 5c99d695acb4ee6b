#pragma once

#include "ops/recipe.h"

namespace ingot::cpu {

/// f32 weights [taps, C, O] as [points, C, O], for tiles of `height` by `width` outputs.
/// See kernels/conv_winograd.h.
Recipe winograd_weights(const Recipe& weights, int height, int width);

}  // namespace ingot::cpu
