// Which kernel runs a task, and with what config. Products and attention have their own files.
#pragma once

#include "backends/cuda/kernels/configs.h"
#include "backends/device_profile.h"
#include "backends/plan/plan.h"

namespace ingot::cuda {

/// `least <= size <= most`, for the sizes of one run. By default it always holds.
struct Condition {
  Dim size = 0;
  int64_t least = 0;
  std::optional<int64_t> most{};

  bool always_holds() const { return provably_le(least, size) && !most; }
  bool never_holds() const { return provably_lt(size, least); }
};

/// The test in C++, given the text of the size.
std::string to_string(const Condition& condition, const std::string& size);

template <class Config>
struct Ranked {
  Config config;
  Condition when{};
};

/// Best first. Each is right at any size; a run takes the first whose condition holds, and the
/// last one's always does.
template <class Config>
using Ranking = std::vector<Ranked<Config>>;

/// The first power of two that covers every value of `size`, held between two powers of two.
int covering(const Dim& size, int least, int most);

/// False if a static size or stride keeps rows of `columns` from being whole aligned vectors.
bool may_have_vectors(const Dim& columns, const Access& access);

/// `accesses` are those that are read or written a vector at a time.
rt::SweepConfig choose_sweep(const Dim& columns, const std::vector<Access>& accesses);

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

Ranking<rt::ScanConfig> rank_scans(const ScanTask& task, const DeviceProfile& profile);
Ranking<rt::NormalizeConfig> rank_normalizers(const RowTask& task);

/// The ranking's configs and their neighbours, for the tuner.
std::vector<RowFold> rival_folds(const Ranking<RowFold>& ranking);
std::vector<ColumnFold> rival_folds(const Ranking<ColumnFold>& ranking);

/// The blocks in a grid, per slice.
Dim block_count(const ReductionSpace& space, const rt::RowFoldConfig& config);
Dim block_count(const ReductionSpace& space, const rt::ColumnFoldConfig& config);

}  // namespace ingot::cuda
