#include "backends/cuda/fold_choices.h"

namespace ingot::cuda {
namespace {

using rt::vector_bytes;
using rt::warp_size;

/// Enough slices to make `wanted_blocks` of a grid of `blocks`, none shorter than `least_length`.
Dim slices_for(const Dim& blocks, int64_t wanted_blocks, const Dim& length, int64_t least_length) {
  return max(min(floor_div(wanted_blocks, max(blocks, 1)), floor_div(length, least_length)), 1);
}

/// The length of a tensor's rows, if they are short, lie end to end, and are no whole vectors.
std::optional<int64_t> ragged_short_length(const ReductionSpace& space, const Source& source) {
  constexpr int64_t most_row_bytes = 1024;
  if (!space.length.is_static() || !source.program.is_identity()) return std::nullopt;
  const Access& x = source.inputs.front();
  const int64_t length = space.length.value(), bytes = length * size_of(x.dtype);
  const bool is_gapless = x.columns.is_dense() && x.rows.is_linear() && x.rows.stride() == length;
  if (is_gapless && bytes % vector_bytes != 0 && bytes <= most_row_bytes) return length;
  return std::nullopt;
}

}  // namespace

Dim block_count(const ReductionSpace& space, const rt::RowFoldConfig& config) {
  return ceil_div(space.outer * space.inner, config.rows());
}

Dim block_count(const ReductionSpace& space, const rt::ColumnFoldConfig& config) {
  return ceil_div(space.outer * space.inner, config.strips() * config.width);
}

Ranking<RowFold> rank_row_folds(const ReductionSpace& space, const Source& source,
                                const DeviceProfile& profile) {
  constexpr int threads = rt::RowFoldConfig::threads, unroll = 4;
  if (const auto length = ragged_short_length(space, source)) {
    constexpr int thread_bytes = 64;
    const int64_t row_bytes = *length * size_of(source.inputs.front().dtype);
    const int row_threads = covering(ceil_div(row_bytes, thread_bytes), 1, warp_size);
    return {{{.config = {1, 1, row_threads}, .is_staged = true}}};
  }

  const int width = std::min(widest_vector(source.inputs), covering(space.length, 1, vector_bytes));
  const Dim vectors = ceil_div(space.length, width);
  const auto sharing = [&](int most_threads) {
    // Very short rows take more threads, so that a warp's loads lie closer together.
    const int loads = provably_le(vectors, 2 * unroll) ? 2 : unroll;
    const int row_threads = covering(ceil_div(vectors, loads), 1, most_threads);
    return rt::RowFoldConfig{width, covering(ceil_div(vectors, row_threads), 1, unroll),
                             row_threads};
  };
  // Many more blocks than fit at once, so that the multiprocessors end together.
  const rt::RowFoldConfig long_rows = sharing(threads);
  const Dim slices = slices_for(block_count(space, long_rows), int64_t{32} * profile.workers,
                                vectors, int64_t{2} * threads * unroll);
  return {{{long_rows, slices}, {vectors, int64_t{2} * warp_size * unroll}},
          {{sharing(warp_size)}, {vectors, warp_size}},
          {{sharing(space.length.is_static() ? warp_size : 4)}}};
}

Ranking<ColumnFold> rank_column_folds(const ReductionSpace& space, const Source& source,
                                      const DeviceProfile& profile) {
  constexpr int threads = rt::ColumnFoldConfig::threads, unroll = 4, short_length = 4 * unroll;
  int width = aligned_vector(space.inner, source.inputs);
  while (space.inner.is_static() && space.inner.value() % width != 0) width /= 2;
  // Neighbouring threads read along a row, for as long as it makes whole lines of the cache.
  const int strips = covering(ceil_div(space.inner, width), 1, width == 1 ? warp_size : 16);
  const rt::ColumnFoldConfig long_columns{
      width, unroll, covering(ceil_div(space.length, unroll), 1, threads / strips)};
  const Dim slices = slices_for(block_count(space, long_columns), int64_t{8} * profile.workers,
                                space.length, int64_t{4} * long_columns.strip_threads * unroll);
  return {{{long_columns, slices}, {space.length, short_length + 1}},
          {{{width, covering(space.length, 1, unroll), 1}}}};
}

rt::RowFoldConfig choose_second_stage(int64_t most_slices) {
  constexpr int unroll = 8;
  return {1, unroll, covering(ceil_div(most_slices, unroll), 1, rt::RowFoldConfig::threads)};
}

std::vector<RowFold> rival_folds(const Ranking<RowFold>& ranking) {
  std::vector<RowFold> rivals;
  for (const auto& [fold, when] : ranking) {
    if (fold.is_staged) continue;
    rivals.push_back(fold);
    if (fold.config.row_threads == 1) continue;
    RowFold& deeper = rivals.emplace_back(fold);
    deeper.config.row_threads /= 2;
    deeper.config.unroll *= 2;
  }
  return rivals;
}

std::vector<ColumnFold> rival_folds(const Ranking<ColumnFold>& ranking) {
  ColumnFold deeper = ranking.front().config, wider = deeper;
  deeper.config.unroll *= 2;
  wider.config.strip_threads = std::max(wider.config.strip_threads / 2, 1);
  return {deeper, wider, ranking.back().config};
}

}  // namespace ingot::cuda
