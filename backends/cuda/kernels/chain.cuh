// A whole narrow network in one kernel. A block keeps the weights in shared memory, and takes a few
// rows at a time through all the stages, whose results stay there too.
#pragma once

#include "backends/cuda/kernels/normalize.cuh"
#include "backends/cuda/kernels/reduce.cuh"

namespace ingot::rt {

/// The rows that a block works on. A stage has `count` rows of its own for each of them.
template <ChainConfig config>
struct ChainTile {
  Index first;
  int rows;

  static INGOT_DEVICE char* memory() {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<char*>(shared);
  }

  template <class T>
  static INGOT_DEVICE const T* constant(int offset) {
    return reinterpret_cast<const T*>(memory() + offset);
  }

  /// Where a tensor would start, of which shared memory holds this tile's rows.
  template <class T>
  INGOT_DEVICE T* on_chip(int offset, int pitch) const {
    return reinterpret_cast<T*>(memory() + config.constant_bytes + offset * config.tile_rows) -
           first * pitch;
  }

  /// Starts to copy them there.
  template <int pitch, class T>
  INGOT_DEVICE void fetch(int offset, const T* from) const {
    stage_rows<config.threads(), pitch>(on_chip<T>(offset, pitch) + first * pitch,
                                        view(from, 0_c, Fixed<pitch>{}, 1_c), first, rows);
  }

  /// Calls `take(i, is_mine)` in whole warps, for each team of neighbouring threads.
  template <int count, int team, class Take>
  INGOT_DEVICE void deal(Take take) const {
    await_copy_groups();
#pragma unroll 1
    for (int start = 0; start < rows * count; start += config.threads() / team) {
      const int own = start + thread_index() / team;
      if (start + warp_index() * warp_size / team < rows * count)
        take(first * count + ::min(own, rows * count - 1), own < rows * count);
    }
  }

  template <int count, int columns, class Source, class Output>
  INGOT_DEVICE void map(Source source, Output y) const {
    await_copy_groups();
#pragma unroll 2
    for (unsigned i = thread_index(); i < rows * count * columns; i += config.threads()) {
      const Lanes<1> at{0, first * count + i / columns, i % columns};
      at.store(y, source(at));
    }
  }

  template <class Fold, int count, int length, int team, class Source, class Sink>
  INGOT_DEVICE void fold(Source source, Sink sink) const {
    deal<count, team>([&](Index row, bool is_mine) {
      auto state = Fold::empty();
#pragma unroll 16
      for (int k = thread_index() % team; k < length; k += team)
        state = Fold::append(state, Fold::of(source(Lanes<1>{0, row, k}), k));
      state = merge_team<team, Fold>(state);
      const Lanes<1> at{0, 0, row};
      if (is_mine && thread_index() % team == 0) sink(at.splat(Fold::result(state, length)), at);
    });
  }

  template <RowKind kind, int count, int length, class Input, class Output, class Sink>
  INGOT_DEVICE void normalize(float epsilon, Input x, Output y, Sink sink) const {
    deal<count, warp_size>([&](Index row, bool /*is_mine*/) {
      const RowShare<1, min(ceil_div(length, warp_size), 8), warp_size, Input> share(x, row,
                                                                                     length);
      normalize_row<kind>(share, 1.0F / length, epsilon, [&](auto function) {
        share.write(y, sink, [](auto, auto) {}, function);
      });
    });
  }

  /// 16-bit weights are in a FragmentLayout, and f32 ones are [k, n].
  template <int n, int k, class A, class T, class Output, class Sink>
  INGOT_DEVICE void product(A a, const T* b, Output y, Sink sink) const {
    const auto run = [&]<int width>() {
      if constexpr (is_same<T, float>) {
        plain_product<n, k, width>(a, b, y, sink);
      } else {
        tensor_core_product<n, k, width>(a, b, y, sink);
      }
    };
    await_copy_groups();
    if (k % vector_width<T> == 0 && has_vectors<vector_width<T>>(a)) {
      run.template operator()<vector_width<T>>();
    } else {
      run.template operator()<1>();
    }
  }

 private:
  /// Rows past the end repeat the last one.
  INGOT_DEVICE Index clamped(int row) const { return first + ::min(row, rows - 1); }

  /// Hands over `sum(i)`, which belongs at `place(i)` in the tile. All loads come before all
  /// stores.
  template <int n, int count, class Output, class Sink, class Place, class Sum>
  INGOT_DEVICE void drain(Output y, Sink sink, Place place, Sum sum) const {
    const auto at = [&](int i) {
      return Lanes<1>{0, clamped(place(i).y), ::min(place(i).x, n - 1)};
    };
    const auto results =
        generate<count>([&](int i) { return result_of<Output>(sink, at(i).splat(sum(i)), at(i)); });
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (place(i).y < rows && place(i).x < n) at(i).store_packed(y, results[i]);
    }
  }

  /// A thread takes one column of a few rows.
  template <int n, int k, int width, class A, class Output, class Sink>
  INGOT_DEVICE void plain_product(A a, const float* b, Output y, Sink sink) const {
    constexpr int own_rows = max(1, min(config.tile_rows * n / config.threads(), 8));
#pragma unroll 1
    for (int unit = thread_index(); unit / n * own_rows < rows; unit += config.threads()) {
      const int row = unit / n * own_rows, column = unit % n;
      float sums[own_rows] = {};
#pragma unroll 4
      for (int step = 0; step < k; step += width) {
#pragma unroll
        for (int i = 0; i < own_rows; ++i) {
          const auto x = Lanes<width>{0, clamped(row + i), step}.load(a);
#pragma unroll
          for (int j = 0; j < width; ++j) sums[i] += x[j] * b[(step + j) * n + column];
        }
      }
      drain<n, own_rows>(
          y, sink, [&](int i) { return int2{column, row + i}; }, [&](int i) { return sums[i]; });
    }
  }

  /// A warp takes 16 columns. The weights are the instruction's left operand, since its right one
  /// has only 8 rows to fill. As in `narrow_product`, a thread loads eight neighbouring k.
  template <int n, int k, int width, class A, class T, class Output, class Sink>
  INGOT_DEVICE void tensor_core_product(A a, const T* b, Output y, Sink sink) const {
    constexpr FragmentLayout layout{n, k};
    constexpr int warps = config.threads() / warp_size, across = layout.across();
    constexpr int groups = max(1, min(config.tile_rows / 8 * min(across, warps) / warps, 4));
    const int quad = lane_index() / 4, member = lane_index() % 4;
#pragma unroll 1
    for (int unit = warp_index(); unit / across * groups * 8 < rows; unit += warps) {
      const int row = unit / across * groups * 8, column = unit % across * 16 + quad;
      float sums[groups][4] = {};
#pragma unroll(width == 1 ? 1 : 8 / groups)
      for (int step = 0; step < k; step += layout.step_k) {
        const int own_k = step + member * 8;
        const auto weights = generate<2>([&](int half) {
          return bit_cast<uint4>(load_vector<8>(b + layout.offset(column + half * 8, own_k)));
        });
#pragma unroll
        for (int i = 0; i < groups; ++i) {
          // In this order, neither these loads nor the stores meet in a bank.
          const Index own_row = clamped(row + i * 8 + quad % 2 * 4 + quad / 2);
          uint4 x{};
          if constexpr (width == 1) {
            x = bit_cast<uint4>(load_padded(a, 0, own_row, own_k, k - own_k));
          } else if (own_k < k) {
            x = bit_cast<uint4>(load_vector<8>(a.at(0, own_row, own_k)));
          }
          const uint4 upper = weights[0], lower = weights[1];
          multiply_add<T>(sums[i], {upper.x, lower.x, upper.y, lower.y}, {x.x, x.y});
          multiply_add<T>(sums[i], {upper.z, lower.z, upper.w, lower.w}, {x.z, x.w});
        }
      }
      drain<n, groups * 4>(
          y, sink,
          [&](int i) { return int2{column + i % 4 / 2 * 8, row + i / 4 * 8 + i % 2 * 4 + member}; },
          [&](int i) { return sums[i / 4][i % 4]; });
    }
  }
};

/// Calls `stages(first, rows)` for this block's tiles. Each stage begins with a barrier.
template <ChainConfig config, class Stages>
INGOT_DEVICE void chain(Index rows, const void* constants, Stages stages) {
  for (int i = thread_index() * vector_bytes; i < config.constant_bytes;
       i += config.threads() * vector_bytes)
    copy_async(ChainTile<config>::memory() + i, static_cast<const char*>(constants) + i);
  end_copy_group();
  await_earlier_kernels();
#pragma unroll 1
  for (Index first = Index{blockIdx.x} * config.tile_rows; first < rows;
       first += Index{gridDim.x} * config.tile_rows) {
    stages(first, static_cast<int>(min(rows - first, config.tile_rows)));
    __syncthreads();
  }
}

}  // namespace ingot::rt
