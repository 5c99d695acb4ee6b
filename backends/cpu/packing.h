// Weights in the order in which the CPU's products read them.
#pragma once

#include "plan/plan.h"

namespace ingot::cpu {

/// [batches, K, N] as [batches, panels, K, tile_n], padded with zeros.
Tensor pack_panels(const Tensor& b, int64_t tile_n);

/// Adds those panels of a constant with the extents [batches, K, N] to the plan.
BufferId add_panels(Plan& plan, const Access& b, const Extents& extents, int64_t tile_n);

}  // namespace ingot::cpu
