// Which convolutions and pools run with lanes over pixels, and in what blocks.
#pragma once

#include <optional>

#include "plan/plan.h"
#include "targets/device_profile.h"

namespace ingot::cpu {

/// The fields of PlaneLimits in kernels/planes.h and the tile.
struct PlaneConfig {
  int64_t columns, floats;
  int64_t tile_outputs = 1, tile_vectors = 1;
};

/// Nothing if lanes over channels are faster.
std::optional<PlaneConfig> plane_config(const ConvTask& task, const Plan& plan,
                                        const DeviceProfile& profile);
bool pools_planes(const PoolTask& task, const DeviceProfile& profile);

}  // namespace ingot::cpu
