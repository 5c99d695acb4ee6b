// Products through a pipeline of tiles in shared memory: on tensor cores for 16-bit operands and
// TF32, and with plain fused multiply-adds for f32.
#pragma once

#include "backends/cuda/kernels/product_tile.cuh"
#include "backends/cuda/kernels/tile_reader.cuh"

namespace ingot::rt {

/// `rows` rows of an operand in one stage.
template <class T, TiledProductConfig config, int rows, bool along_k>
struct OperandTile {
  static constexpr TileLayout layout = config.layout(rows, along_k);
  static constexpr int pitch = layout.pitch(), size = layout.size();

  T* data;

  /// The operand as it lies in memory, with its contiguous index as the columns.
  template <class View>
  static INGOT_DEVICE auto stored(View operand) {
    if constexpr (along_k) {
      return operand;
    } else {
      return view(operand.data, operand.batches, operand.columns, operand.rows);
    }
  }

  template <class View>
  INGOT_DEVICE void stage(View operand, bool is_known_aligned, Lanes<1> corner, Index row_count,
                          Index k) const {
    if constexpr (is_row_operand<View>) {
      TileReader<config.threads(), rows, config.tile_k, View>(operand, corner, row_count, k)
          .copy(corner.column, [&](int row, int column) { return data + row * pitch + column; });
    } else {
      const auto from = stored(operand);
      stage_tile<config.threads(), layout>(
          data, from, is_known_aligned || has_vectors<vector_width<T>>(from),
          along_k ? corner : Lanes<1>{corner.batch, corner.column, corner.row},
          along_k ? row_count : k, along_k ? k : row_count);
    }
  }

  /// 16 rows by two vectors of k, as quarters: upper left, lower left, upper right, lower right.
  INGOT_DEVICE uint4 fragment(int row, int k) const {
    if constexpr (along_k || sizeof(T) == 2) {
      const int line = lane_index() % 8, quarter = lane_index() / 8;
      row += quarter % 2 * 8;
      k += quarter / 2 * vector_width<T>;
      return rounded(load_matrices<!along_k>(along_k ? data + (row + line) * pitch + k
                                                     : data + (k + line) * pitch + row));
    } else {
      const T* own = data + (k + lane_index() % 4) * pitch + row + lane_index() / 4;
      return rounded(bit_cast<uint4>(generate<4>(
          [&](int quarter) { return own[quarter / 2 * 4 * pitch + quarter % 2 * 8]; })));
    }
  }

  /// The tensor cores would cut the low bits of an f32 off, which makes every sum too small.
  static INGOT_DEVICE uint4 rounded(uint4 x) {
    if constexpr (is_same<T, float>)
      return {to_tf32(x.x), to_tf32(x.y), to_tf32(x.z), to_tf32(x.w)};
    return x;
  }

  INGOT_DEVICE Vec<T, 4> four_along_k(int row, int k) const {
    if constexpr (along_k) {
      return load_vector<4>(data + row * pitch + k);
    } else {
      return generate<4>([&](int i) { return data[(k + i) * pitch + row]; });
    }
  }
};

/// A warp's rectangle of the tile, on tensor cores.
template <class T, TiledProductConfig config>
struct TensorCoreSums {
  static constexpr int rows = config.tile_m / config.warps_m;
  static constexpr int columns = config.tile_n / config.warps_n;

  WarpSums<rows, columns> sums;

  static INGOT_DEVICE int first_row() { return warp_index() / config.warps_n * rows; }
  static INGOT_DEVICE int first_column() { return warp_index() % config.warps_n * columns; }

  template <class ATile, class BTile>
  INGOT_DEVICE void add_product(ATile a, BTile b) {
#pragma unroll
    for (int k = 0; k < config.tile_k; k += 2 * vector_width<T>) {
      const auto right =
          generate<columns / 16>([&](int j) { return b.fragment(first_column() + j * 16, k); });
#pragma unroll
      for (int i = 0; i < rows / 16; ++i) {
        const uint4 left = a.fragment(first_row() + i * 16, k);
#pragma unroll
        for (int j = 0; j < columns / 16; ++j) {
          multiply_add<T>(sums.fragments[i][2 * j], left, {right[j].x, right[j].z});
          multiply_add<T>(sums.fragments[i][2 * j + 1], left, {right[j].y, right[j].w});
        }
      }
    }
  }

  INGOT_DEVICE void operator+=(const TensorCoreSums& other) { sums += other.sums; }

  INGOT_DEVICE void store(float* tile, int pitch) const {
    sums.store(tile + first_row() * pitch + first_column(), pitch);
  }
};

/// A thread's elements of the tile, in f32. A warp's lanes stand 4 down by 8 across, and the
/// pattern of all warps repeats over the tile, so that neighbours read different banks.
template <TiledProductConfig config>
struct FloatSums {
  static constexpr int row_step = config.warps_m * 4, column_step = config.warps_n * 8;
  static constexpr int rows = config.tile_m / row_step, columns = config.tile_n / column_step;

  float sums[rows][columns] = {};

  static INGOT_DEVICE int row(int i) {
    return i * row_step + warp_index() / config.warps_n * 4 + lane_index() / 8;
  }
  static INGOT_DEVICE int column(int j) {
    return j * column_step + warp_index() % config.warps_n * 8 + lane_index() % 8;
  }

  template <class ATile, class BTile>
  INGOT_DEVICE void add_product(ATile a, BTile b) {
#pragma unroll(rows* columns >= 16 ? 1 : 4)
    for (int k = 0; k < config.tile_k; k += 4) {
      const auto left = generate<rows>([&](int i) { return a.four_along_k(row(i), k); });
#pragma unroll
      for (int j = 0; j < columns; ++j) {
        const auto right = b.four_along_k(column(j), k);
#pragma unroll
        for (int i = 0; i < rows * 4; ++i)
          sums[i % rows][j] += left[i % rows][i / rows] * right[i / rows];
      }
    }
  }

  INGOT_DEVICE void operator+=(const FloatSums& other) {
#pragma unroll
    for (int i = 0; i < rows * columns; ++i)
      sums[i / columns][i % columns] += other.sums[i / columns][i % columns];
  }

  INGOT_DEVICE void store(float* tile, int pitch) const {
#pragma unroll
    for (int i = 0; i < rows * columns; ++i)
      tile[row(i / columns) * pitch + column(i % columns)] = sums[i / columns][i % columns];
  }
};

template <class T, TiledProductConfig config>
INGOT_DEVICE auto zero_sums() {
  if constexpr (is_same<T, float> && !config.uses_tf32) {
    return FloatSums<config>{};
  } else {
    return TensorCoreSums<T, config>{};
  }
}

template <TiledProductConfig config, class A, class B, class Output, class Sink>
INGOT_DEVICE void tiled_product(ProductSizes sizes, A a, B b, Output y, Sink sink) {
  using T = ElementOf<A>;
  constexpr int tile_m = config.tile_m, tile_n = config.tile_n, tile_k = config.tile_k;
  constexpr int stages = config.stages, threads = config.threads();
  constexpr int steps_in_block = 1024 / tile_k;
  using ATile = OperandTile<T, config, tile_m, config.a_along_k>;
  using BTile = OperandTile<T, config, tile_n, config.b_along_k>;
  extern __shared__ uint4 shared[];
  const auto a_tile = [&](int stage) {
    return ATile{reinterpret_cast<T*>(shared) + stage * (ATile::size + BTile::size)};
  };
  const auto b_tile = [&](int stage) { return BTile{a_tile(stage).data + ATile::size}; };
  const Lanes<1> corner = tile_corner<tile_m, tile_n>(sizes);
  const Index steps = ceil_div(sizes.k, tile_k);

  auto sums = zero_sums<T, config>(), earlier_blocks = sums;
  const auto result = result_tile<tile_m, tile_n, threads>(corner, sizes, y, sink);
  result.prefetch_first_row();
  await_earlier_kernels();
  // The copies run `stages - 1` steps ahead, into the stage that the step before has left.
  int filled = 0;
#pragma unroll 1
  for (Index step = 1 - stages; step < steps; ++step) {
    if (step >= 0) await_copy_groups<stages - 2>();
    if (const Index k = (step + stages - 1) * tile_k; k < sizes.k) {
      a_tile(filled).stage(a, false, {corner.batch, corner.row, k}, sizes.m, sizes.k);
      b_tile(filled).stage(b, config.b_is_packed, {corner.batch, corner.column, k}, sizes.n,
                           sizes.k);
    }
    end_copy_group();
    filled = filled + 1 == stages ? 0 : filled + 1;
    if (step < 0) continue;
    sums.add_product(a_tile(filled), b_tile(filled));
    if (config.is_long && (step + 1) % steps_in_block == 0) {
      earlier_blocks += sums;
      sums = {};
    }
  }
  if (config.is_long) sums += earlier_blocks;

  auto* tile = reinterpret_cast<float*>(shared);
  await_copy_groups();
  sums.store(tile, sums_pitch(tile_n));
  __syncthreads();
  result.drain(SharedSums<tile_m, tile_n>{tile});
}

}  // namespace ingot::rt
