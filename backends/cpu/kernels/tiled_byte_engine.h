// What byte_engine.h does, on tile registers: two by two tiles of sums at a time.
#pragma once

#include "backends/cpu/kernels/byte_engine.h"

namespace ingot::rt {

/// The weights have an even number of chunks.
template <bool is_signed>
class TiledBytes {
 public:
  static constexpr DotTile tile{tiled_byte_rows, 2};
  using Sum = int32_t;

  TiledBytes(const ByteWeights& weights, char* scratch, int /*least*/)
      : weights_(weights), scratch_(reinterpret_cast<uint8_t*>(scratch)) {
    registers_.configure(half, step_terms);
  }

  /// Each tile has its own, so that what is gathered there stays there.
  uint8_t* staging(Index number) const {
    return scratch_ + number * tile.rows * weights_.chunks * chunk_terms;
  }
  static Index tiles_that_fit(Index usual) { return usual; }

  Prefetch prefetch_of(Index group, Index column, Index tiles) const {
    return {reinterpret_cast<const char*>(panel(group, column)), ceil_div(panel_step, tiles)};
  }

  [[gnu::noinline]] void multiply(Index number, int count, Index group, Index column, Index columns,
                                  Prefetch& prefetch, int32_t* sums) const {
    const Rows& a = rows_[number];
    const int32_t* column_sums = weights_.sums + group * weights_.panels * tile.columns() + column;
    for (Index done = 0; done < columns; done += tile.columns()) {
      // The sums start as what takes the zeros out.
      for (int r = 0; r < a.distinct_zeros; ++r) {
        for (Index c = done; c < done + tile.columns(); c += width)
          store(sums + r * longest_span + c, load(column_sums + c) * -a.zeros[r]);
      }
      if (count > half)
        multiply_panel<true>(a, staging(number), panel(group, column + done), prefetch,
                             sums + done);
      else
        multiply_panel<false>(a, staging(number), panel(group, column + done), prefetch,
                              sums + done);
    }
  }

 protected:
  [[gnu::noinline]] bool take(Index number, int count, Terms<uint8_t> terms, const int* zeros) {
    Rows& a = rows_[number];
    a.distinct_zeros = zeros[0] == 0 ? 0 : 1;
    for (int r = 0; r < count; ++r) {
      a.zeros[r] = static_cast<int16_t>(zeros[r]);
      if (zeros[r] != zeros[0]) a.distinct_zeros = count;
    }
    uint8_t* const own = staging(number);
    const bool is_there = terms.data == own;
    a.pitch = is_there ? terms.pitch : step_terms;
    a.step = is_there ? step_terms : tile.rows * step_terms;
    for (int r = 0; r < count && !is_there; ++r) {
      const uint8_t* from = terms.data + r * terms.pitch;
      uint8_t* to = own + r * step_terms;
      Index done = 0;
      for (; done + step_terms <= terms.length; done += step_terms, to += a.step)
        __builtin_memcpy(to, from + done, step_terms);
      if (done < terms.length) __builtin_memcpy(to, from + done, chunk_terms);
    }
    return true;
  }

 private:
  using Tiles = TileRegisters;
  static constexpr int half = Tiles::most_rows;
  static constexpr Index step_terms = Tiles::row_bytes, panel_step = tile.columns() * step_terms;

  struct Rows {
    Index pitch, step;
    int distinct_zeros;  ///< 1 if the rows share one, and 0 if that is 0.
    int16_t zeros[tile.rows];
  };

  const int8_t* panel(Index group, Index column) const {
    return weights_.codes +
           (group * weights_.panels * tile.columns() + column) * weights_.chunks * chunk_terms;
  }

  template <bool both_halves>
  INGOT_KERNEL_INLINE void multiply_panel(const Rows& a, const uint8_t* terms, const int8_t* codes,
                                          Prefetch& fetcher, int32_t* sums) const {
    constexpr int a0 = Tiles::first_a, b0 = Tiles::first_b;
    constexpr Index sums_pitch = longest_span * sizeof(int32_t), codes_pitch = 2 * step_bytes;
    const Index pitch = a.pitch, step = a.step,
                starts_pitch = a.distinct_zeros > 1 ? sums_pitch : 0;
    int32_t* const lower = sums + half * longest_span;
    with_indices<both_halves ? 4 : 2>([&]<int... is>() INGOT_INLINE_LAMBDA {
      if (a.distinct_zeros == 0)
        (Tiles::clear<is>(), ...);
      else
        (Tiles::load<is>((is < 2 || starts_pitch == 0 ? sums : lower) + is % 2 * width,
                         starts_pitch),
         ...);
    });
    Prefetch prefetch = fetcher;
    for (Index left = weights_.chunks / 2; left > 0; --left, terms += step, codes += panel_step) {
      prefetch.share<panel_step>();
      Tiles::stream<b0>(codes, codes_pitch);
      Tiles::stream<a0>(terms, pitch);
      Tiles::add<0, a0, b0, is_signed>();
      Tiles::stream<b0 + 1>(codes + step_bytes, codes_pitch);
      Tiles::add<1, a0, b0 + 1, is_signed>();
      if constexpr (both_halves) {
        Tiles::stream<a0 + 1>(terms + half * pitch, pitch);
        Tiles::add<2, a0 + 1, b0, is_signed>();
        Tiles::add<3, a0 + 1, b0 + 1, is_signed>();
      }
    }
    fetcher = prefetch;
    Tiles::store<0>(sums, sums_pitch);
    Tiles::store<1>(sums + width, sums_pitch);
    if constexpr (both_halves) {
      Tiles::store<2>(lower, sums_pitch);
      Tiles::store<3>(lower + width, sums_pitch);
    }
  }

  ByteWeights weights_;
  uint8_t* scratch_;
  Tiles registers_;
  Rows rows_[most_block_tiles];
};

}  // namespace ingot::rt
