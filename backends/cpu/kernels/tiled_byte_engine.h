// What byte_engine.h does, on tile registers.
#pragma once

#include "backends/cpu/kernels/byte_engine.h"
#include "backends/cpu/kernels/tile_product.h"

namespace ingot::rt {

/// The weights have an even number of chunks.
template <bool is_signed>
class TiledBytes {
 public:
  static constexpr DotTile tile{tiled_byte_rows, 2};
  using Sum = int32_t;

  TiledBytes(const ByteWeights& weights, char* scratch, int /*least*/)
      : weights_(weights), scratch_(reinterpret_cast<uint8_t*>(scratch)) {
    registers_.configure(tile_half, tile_step);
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
                                  Prefetch& fetcher, int32_t* sums) const {
    const Taken& a = taken_[number];
    const int32_t* column_sums = weights_.sums + group * weights_.panels * tile_columns + column;
    Prefetch prefetch = fetcher;
    // The tiles outrun the processor's own prefetching, so this asks for every line.
    const auto fetch = [&]() INGOT_INLINE_LAMBDA {
      for (Index i = 0; i < prefetch.step; i += Prefetch::cache_line)
        __builtin_prefetch(prefetch.next + i, 0, 2);
      prefetch.next += prefetch.step;
    };
    for (Index done = 0; done < columns; done += tile_columns) {
      start_without_zeros(sums + done, column_sums + done, a.zeros,
                          a.starts == Starts::all_rows ? count : int{a.starts == Starts::one_row});
      if (count > tile_half)
        multiply_tiles<is_signed, true>(a.rows, panel(group, column + done), a.starts, sums + done,
                                        fetch);
      else
        multiply_tiles<is_signed, false>(a.rows, panel(group, column + done), a.starts, sums + done,
                                         fetch);
    }
    fetcher = prefetch;
  }

 protected:
  [[gnu::noinline]] bool take(Index number, int count, Terms<uint8_t> terms, const int* zeros) {
    Taken& a = taken_[number];
    a.starts = zeros[0] == 0 ? Starts::none : Starts::one_row;
    for (int r = 0; r < count; ++r) {
      a.zeros[r] = static_cast<int16_t>(zeros[r]);
      if (zeros[r] != zeros[0]) a.starts = Starts::all_rows;
    }
    uint8_t* const own = staging(number);
    const bool is_there = terms.data == own;
    const Index pitch = is_there ? terms.pitch : tile_step;
    a.rows = {own, tile_half * pitch, pitch, weights_.chunks / 2,
              is_there ? tile_step : tile.rows * tile_step};
    for (int r = 0; r < count && !is_there; ++r) {
      const uint8_t* from = terms.data + r * terms.pitch;
      uint8_t* to = own + r * tile_step;
      Index done = 0;
      for (; done + tile_step <= terms.length; done += tile_step, to += a.rows.step)
        __builtin_memcpy(to, from + done, tile_step);
      if (done < terms.length) __builtin_memcpy(to, from + done, chunk_terms);
    }
    return true;
  }

 private:
  struct Taken {
    TileRows rows;
    Starts starts;
    int16_t zeros[tile.rows];
  };

  const int8_t* panel(Index group, Index column) const {
    return weights_.codes +
           (group * weights_.panels * tile_columns + column) * weights_.chunks * chunk_terms;
  }

  ByteWeights weights_;
  uint8_t* scratch_;
  TileRegisters registers_;
  Taken taken_[most_block_tiles];
};

}  // namespace ingot::rt
