// Neighbouring steps that one kernel can run, because each row depends on the same row alone.
#pragma once

#include <map>

#include "backends/cuda/vectors.h"
#include "backends/search/ranking.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

/// Stages, and the layout of a block's shared memory.
struct Chain {
  /// A buffer of which a block holds its own rows.
  struct Rows {
    int64_t offset;   ///< In the bytes of one row.
    int64_t pitch;    ///< In elements.
    bool is_fetched;  ///< It comes from outside, and not from a stage.
  };

  Dim rows;
  std::vector<Task>
      stages;  ///< Their accesses to buffers that stay on the chip have the new pitch.
  std::map<BufferId, Rows> held{};
  std::map<BufferId, int64_t> constant_offsets{};
  std::map<size_t, int64_t> weight_offsets{};  ///< By the stage of each product.
  int64_t constant_bytes = 0, row_bytes = 0;

  /// The rows of a stage for each row of the chain.
  int64_t count(const Dim& stage_rows) const { return exact_div(stage_rows, rows)->value(); }
};

/// Nothing if a task does not qualify, or the weights do not fit.
std::optional<Chain> as_chain(std::vector<Task> tasks, const Plan& plan,
                              const DeviceProfile& profile);

Ranking<rt::ChainConfig> rank_chains(const Chain& chain, const DeviceProfile& profile);
Dim block_count(const Chain& chain, const rt::ChainConfig& config, const DeviceProfile& profile);

/// Makes one step of each chain that has two products or more, and of each pair (product_pair.h).
void join_chains(Plan& plan, const DeviceProfile& profile);

}  // namespace ingot::cuda
