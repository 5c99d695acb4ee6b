// Which kernel runs a reduction, and with what config.
#pragma once

#include "backends/cuda/vectors.h"
#include "backends/search/ranking.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

struct RowFold {
  rt::RowFoldConfig config;
  Dim slices = 1;
  bool is_staged = false;  ///< For `fold_short_rows`.
};

struct ColumnFold {
  rt::ColumnFoldConfig config;
  Dim slices = 1;
};

Ranking<RowFold> rank_row_folds(const ReductionSpace& space, const Source& source,
                                const DeviceProfile& profile);
Ranking<ColumnFold> rank_column_folds(const ReductionSpace& space, const Source& source,
                                      const DeviceProfile& profile);
rt::RowFoldConfig choose_second_stage(int64_t most_slices);

/// The ranking's configs and their neighbours, for the tuner.
std::vector<RowFold> rival_folds(const Ranking<RowFold>& ranking);
std::vector<ColumnFold> rival_folds(const Ranking<ColumnFold>& ranking);

/// The blocks in a grid, per slice.
Dim block_count(const ReductionSpace& space, const rt::RowFoldConfig& config);
Dim block_count(const ReductionSpace& space, const rt::ColumnFoldConfig& config);

}  // namespace ingot::cuda
