// What the kernels for general products share. They see both operands with K along the columns:
// sink(i, m, n) takes the sum over k of a(i, m, k) * b(i, n, k).
#pragma once

#include "backends/cuda/kernels/folded_norm.cuh"
#include "backends/cuda/kernels/read_ahead.cuh"
#include "backends/cuda/kernels/staging.cuh"

namespace ingot::rt {

struct ProductSizes {
  Index m, n, k;
};

/// Weights in a PanelLayout, as a view.
template <class T>
struct Panels {
  const T* data;
  PanelLayout layout;

  INGOT_DEVICE const T* at(Index batch, Index row, Index column) const {
    return data + layout.offset(batch, row, column);
  }
};

template <class T>
INGOT_DEVICE Panels<T> panels(const T* data, Index n, Index k) {
  return {data, {n, k}};
}

/// The first element of this block's tile of the result.
template <int tile_m, int tile_n>
INGOT_DEVICE Lanes<1> tile_corner(ProductSizes sizes) {
  const auto [rest, across] = divide(blockIdx.x, ceil_div(sizes.n, tile_n));
  const auto [batch, down] = divide(rest, ceil_div(sizes.m, tile_m));
  return {batch, down * tile_m, across * tile_n};
}

/// A warp's `rows` by `columns` sums, as the tensor cores hold them.
template <int rows, int columns>
struct WarpSums {
  static constexpr int down = rows / 16, across = columns / 8;

  float fragments[down][across][4] = {};

  INGOT_DEVICE void operator+=(const WarpSums& other) {
#pragma unroll
    for (int i = 0; i < down * across * 4; ++i)
      fragments[i / 4 / across][i / 4 % across][i % 4] +=
          other.fragments[i / 4 / across][i / 4 % across][i % 4];
  }

  INGOT_DEVICE void store(float* corner, int pitch) const {
    float* first = corner + lane_index() / 4 * pitch + lane_index() % 4 * 2;
#pragma unroll
    for (int i = 0; i < down; ++i) {
#pragma unroll
      for (int j = 0; j < across; ++j) {
        const float(&sums)[4] = fragments[i][j];
        store_vector<2>(first + i * 16 * pitch + j * 8, {sums[0], sums[1]});
        store_vector<2>(first + (i * 16 + 8) * pitch + j * 8, {sums[2], sums[3]});
      }
    }
  }
};

/// The sum of `layers` tiles that follow each other in shared memory.
template <int rows, int columns, int layers = 1, int pitch = sums_pitch(columns)>
struct SharedSums {
  const float* data;

  template <int width>
  INGOT_DEVICE Vec<float, width> read(int row, int column) const {
    auto total = load_vector<width>(data + row * pitch + column);
#pragma unroll
    for (int layer = 1; layer < layers; ++layer)
      total = add(total, load_vector<width>(data + (layer * rows + row) * pitch + column));
    return total;
  }
};

/// A sink that makes one column of the result from two neighbouring ones of the product.
template <class Epilogue, class Output>
struct PairedSink {
  Epilogue epilogue;
  Output y;

  template <class Sums, class At>
  INGOT_DEVICE void operator()(Sums sums, At at) const {
    at.store(y, epilogue(sums, at));
  }
};

template <class Epilogue, class Output>
INGOT_DEVICE PairedSink<Epilogue, Output> paired_sink(Epilogue epilogue, Output y) {
  return {epilogue, y};
}

/// The first or the second of each pair. A lone sum comes from a probe, and stands for both.
template <int side, int n>
INGOT_DEVICE auto of_pairs(Vec<float, n> sums) {
  return generate<(n + 1) / 2>([&](int i) { return sums[(2 * i + side) % n]; });
}

/// The sums for each element that a sink stores.
template <class Sink>
inline constexpr int fan_of = 1;
template <class Epilogue, class Output>
inline constexpr int fan_of<PairedSink<Epilogue, Output>> = 2;

/// The part of the result that a block hands to the sink, whose view is `y`.
template <int rows, int columns, int threads, class Output, class Sink, class Recorder>
struct ResultTile {
  static constexpr int fan = fan_of<Sink>, height = rows;
  static constexpr bool is_small = rows * columns <= 64 * 128;
  static constexpr bool records_moments = Recorder::is_there;

  Lanes<1> corner;
  ProductSizes sizes;
  Output y;
  Sink sink;
  Recorder recorder;

  INGOT_DEVICE int present_rows() const {
    return static_cast<int>(min(sizes.m - corner.row, rows));
  }

  /// A constant if N is static.
  INGOT_DEVICE bool is_whole_across() const { return sizes.n % columns == 0; }

  INGOT_DEVICE int present_columns() const {
    return is_whole_across() ? columns : static_cast<int>(min(sizes.n - corner.column, columns));
  }

  /// A bias is a weight, which would otherwise come from far away at the last moment.
  INGOT_DEVICE void prefetch_first_row() const {
    const Lanes<1> at{corner.batch, corner.row, corner.column + thread_index() * 16};
    if (thread_index() * 16 < columns && at.row < sizes.m && at.column < sizes.n)
      prefetch_operands(sink, at);
  }

  /// Brings the operands into L1: those of a small tile, or those that all rows of a large one
  /// share.
  INGOT_DEVICE void touch() const {
    constexpr unsigned sector = 16, across = ceil_div(columns, sector), sectors = rows * across;
    if constexpr (is_small) {
      touch_operands<ceil_div(sectors, threads)>(sink, [&](int turn) {
        const unsigned i = (turn * threads + thread_index()) % sectors;
        return Lanes<1>{corner.batch, min(corner.row + i / across, sizes.m - 1),
                        min(corner.column + i % across * sector, sizes.n - 1)};
      });
    } else {
      touch_operands<1, true>(sink, [&](int /*turn*/) {
        return Lanes<1>{corner.batch, min(corner.row, sizes.m - 1),
                        min(corner.column + thread_index() * 8 % columns, sizes.n - 1)};
      });
    }
  }

  /// Brings those of the other rows into L2, as a residual that was written long ago.
  INGOT_DEVICE void prefetch_all() const {
    constexpr unsigned line = 64, across = ceil_div(columns, line);
#pragma unroll
    for (unsigned turn = 0; turn < ceil_div(rows * across, threads); ++turn) {
      const unsigned i = turn * threads + thread_index() % threads;
      const Lanes<1> at{corner.batch, corner.row + i / across, corner.column + i % across * line};
      if (i < rows * across && at.row < sizes.m && at.column < sizes.n)
        prefetch_operands<true>(sink, at);
    }
  }

  template <int width>
  INGOT_DEVICE bool has_vectors() const {
    return sizes.n % width == 0 && takes_vectors<width>([&](auto at) { sink(at.splat(0.0F), at); });
  }

  /// For whole warps, whose lanes have neighbouring vectors of a strip.
  template <int width>
  INGOT_DEVICE void store(Lanes<width> at, Vec<ElementOf<Output>, width> x, bool is_inside) const {
    if (is_inside) at.store_packed(y, x);
    record(at, x, is_inside);
  }

  /// The part of that which a norm after the product needs.
  template <int width>
  INGOT_DEVICE void record(Lanes<width> at, Vec<ElementOf<Output>, width> x, bool is_inside) const {
    if constexpr (records_moments) {
      StripMoments moments;
      moments.add(x);
      recorder.template record<width>(moments, at.row, at.column, is_inside);
    }
  }

  /// Going through shared memory makes the stores whole rows, and compiles the epilogue a few times
  /// instead of once for each register.
  template <int width, int unroll, class Sums>
  INGOT_DEVICE void drain(Sums sums) const {
    constexpr int across = columns / width;
    if (corner.row >= sizes.m) return;
    const int last_row = present_rows() - 1;
    const int last_column = present_columns() - width;
#pragma unroll 1
    for (int first = 0; first < (last_row + 1) * across; first += threads * unroll) {
      Lanes<width> places[unroll];
      Vec<ElementOf<Output>, width> results[unroll];
      bool is_inside[unroll];
#pragma unroll
      for (int i = 0; i < unroll; ++i) {
        const unsigned vector = first + i * threads + thread_index();
        const int own_row = vector / across, own_column = vector % across * width;
        // A branch here would make each load wait for the one before, so spare threads read too.
        const int row = ::min(own_row, last_row), column = ::min(own_column, last_column);
        is_inside[i] = row == own_row && column == own_column;
        places[i] = {corner.batch, corner.row + row, corner.column + column};
        results[i] =
            result_of<Output>(sink, sums.template read<width * fan>(row, column * fan), places[i]);
      }
#pragma unroll
      for (int i = 0; i < unroll; ++i) store(places[i], results[i], is_inside[i]);
    }
  }

  /// The same, in vectors if the tensors allow it.
  template <class Sums>
  INGOT_DEVICE void drain(Sums sums) const {
    constexpr int width = rows * columns >= 32 * threads ? 8 : 4;
    constexpr int unroll = min(ceil_div(rows * columns, threads * width), 4);
    if (has_vectors<width>()) {
      drain<width, unroll>(sums);
    } else {
      drain<1, 2>(sums);
    }
  }
};

template <int rows, int columns, int threads, class Output, class Sink, class Recorder = NoRecorder>
INGOT_DEVICE auto result_tile(Lanes<1> corner, ProductSizes sizes, Output y, Sink sink,
                              Recorder recorder = {}) {
  constexpr int fan = fan_of<Sink>;
  static_assert(!Recorder::is_there || (fan == 1 && columns % moment_strip == 0));
  return ResultTile<rows, columns / fan, threads, Output, Sink, Recorder>{
      {corner.batch, corner.row, corner.column / fan},
      {sizes.m, sizes.n / fan, sizes.k},
      y,
      sink,
      recorder};
}

}  // namespace ingot::rt
