// What is left of a norm between two products. The first records the moments of its result, a strip
// of columns at a time. Each that follows adds up the strips of its rows, for its epilogue.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

struct StripMoments {
  float sum = 0, squares = 0;

  template <class T, int n>
  INGOT_DEVICE void add(Vec<T, n> stored) {
#pragma unroll
    for (int i = 0; i < n; ++i) {
      const auto x = static_cast<float>(unpack(stored[i]));
      sum += x, squares += x * x;
    }
  }
};

/// Where the moments of a result go: [strip, row, 2], so that a warp's lie together.
struct MomentRecorder {
  static constexpr bool is_there = true;

  float* moments;
  Index rows;

  /// For whole warps, in which neighbouring lanes have `width` columns each of one strip.
  template <int width>
  INGOT_DEVICE void record(StripMoments own, Index row, Index column, bool is_inside) const {
    constexpr int lanes = moment_strip / width;
    // Even lanes go on with the sum, and odd ones with the squares.
    const bool is_odd = lane_index() % 2 != 0;
    float total = (is_odd ? own.squares : own.sum) + exchange(is_odd ? own.sum : own.squares, 1);
#pragma unroll
    for (int mask = 2; mask < lanes; mask *= 2) total += exchange(total, mask);
    const Index strip = static_cast<unsigned>(column) / moment_strip;
    store_if(is_inside && lane_index() % lanes < 2, moments + (strip * rows + row) * 2 + is_odd,
             total);
  }
};

struct NoRecorder {
  static constexpr bool is_there = false;
};

/// In shared memory. Each four warps have a part, for the rows that they finish.
struct StatisticsTable {
  float2* entries;
  int rows;  ///< Of a part: a power of two.
};

/// The mean of each row and the inverse of its deviation.
template <int length, bool is_centred>
struct RowStatistics {
  static constexpr int strips = length / moment_strip;
  using Parts = Vec<Vec<float, 2>, ceil_div(strips, 2)>;

  const float* moments;
  Index all_rows;
  float epsilon;
  StatisticsTable table;

  /// Starts to load the moments of `rows` rows from `first` on. Two lanes share a row.
  template <int rows>
  INGOT_DEVICE Parts request(Index first) const {
    const float* from = moments + min(first + ::min(own_row(), rows - 1), all_rows - 1) * 2;
    return generate<ceil_div(strips, 2)>([&](int turn) {
      const bool is_there = 2 * turn + 1 < strips || half() == 0;
      return is_there ? load_vector<2>(from + (2 * turn + half()) * all_rows * 2) : Vec<float, 2>{};
    });
  }

  /// Afterwards a warp may read its own 16 rows, and the others after a barrier.
  template <int rows>
  INGOT_DEVICE void publish(Index first, const Parts& parts) const {
    auto total = parts[0];
#pragma unroll
    for (int turn = 1; turn < ceil_div(strips, 2); ++turn) total = add(total, parts[turn]);
    const auto average = [&](float sum) { return (sum + exchange(sum, 16)) * (1.0F / length); };
    const float mean = is_centred ? average(total[0]) : 0;
    // A smaller variance is lost in the rounding of the squares.
    const float variance = scalar::maximum(average(total[1]) - mean * mean, mean * mean * 0x1p-22F);
    __syncwarp();  // The tile before has been read.
    if (own_row() < rows && half() == 0)
      entry(first + own_row()) = {mean, rsqrtf(variance + epsilon)};
    __syncwarp();
  }

  INGOT_DEVICE float2& entry(Index row) const {
    return table.entries[warp_index() / 4 * table.rows + (row & (table.rows - 1))];
  }
  static INGOT_DEVICE int own_row() { return warp_index() % 4 * 16 + lane_index() % 16; }
  static INGOT_DEVICE int half() { return lane_index() / 16; }
};

struct NoStatistics {
  struct Parts {};

  template <int rows>
  INGOT_DEVICE Parts request(Index /*first*/) const {
    return {};
  }
  template <int rows>
  INGOT_DEVICE void publish(Index /*first*/, Parts /*parts*/) const {}
};

/// One of the two, as an operand of an epilogue.
template <bool is_scale, class Statistics>
struct RowStatistic {
  static constexpr bool is_on_chip = true;

  Statistics all;

  template <class At>
  INGOT_DEVICE auto read(At at) const {
    const float2 both = all.entry(at.row);
    return at.splat(is_scale ? both.y : both.x);
  }
};

template <bool is_scale, class Statistics>
INGOT_DEVICE RowStatistic<is_scale, Statistics> row_statistic(Statistics all) {
  return {all};
}

template <class Statistics = NoStatistics, class Recorder = NoRecorder>
struct FoldedNorms {
  Statistics before;
  Recorder after;
};

template <class Statistics, class Recorder>
INGOT_DEVICE FoldedNorms<Statistics, Recorder> folded_norms(Statistics before, Recorder after) {
  return {before, after};
}

}  // namespace ingot::rt
