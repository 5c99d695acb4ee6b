// Which kernel runs an attention, and with what config.
#pragma once

#include "backends/cuda/vectors.h"
#include "backends/search/ranking.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

/// These come first, and need the copy engine to take a run's tensors. No condition need hold.
Ranking<rt::WarpgroupAttentionConfig> rank_warpgroup_attentions(const AttentionTask& task,
                                                                const DeviceProfile& profile);
Ranking<rt::AttentionConfig> rank_attentions(const AttentionTask& task,
                                             const DeviceProfile& profile);

Dim tile_count(const AttentionTask& task, const rt::WarpgroupAttentionConfig& config);
Dim tile_count(const AttentionTask& task, const rt::AttentionConfig& config);
/// For `Launch::resident_blocks`.
int resident_blocks(const rt::AttentionConfig& config);

}  // namespace ingot::cuda
