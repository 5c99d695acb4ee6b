// What block_engine.h does, with the same bits, where the tile registers sum each chunk. The vector
// units scale one chunk's sums while later ones are made.
#pragma once

#include "backends/cpu/kernels/block_engine.h"

namespace ingot::rt {

template <BlockFormat format, class Scale>
class TiledBlockEngine : public BlockEngine<format, Scale> {
  using Base = BlockEngine<format, Scale>;
  using Base::weights_;
  using typename Base::Chunk;

 public:
  using Base::Base;
  using Base::tile;

  /// A span is one panel.
  INGOT_KERNEL_INLINE void multiply(Index number, int count, Index /*group*/, Index column,
                                    Index columns, Prefetch& prefetch, float* sums) {
    if (number == 0 && count <= most_vector_rows) {
      return with_height<most_vector_rows>(count, [&]<int groups>() {
        this->template multiply_span<groups>(this->chunks_of(0), column, columns, prefetch, sums);
      });
    }
    if (number == 0) unpack(column);
    multiply_panel(this->chunks_of(number), column, prefetch, sums);
  }

 private:
  using Tiles = TileRegisters;
  static constexpr int most_vector_rows = 4;
  static constexpr Index unpacked_bytes = tile.columns() * chunk_terms;
  /// A tile's store takes long to reach the loads, so the sums wait for this many chunks.
  static constexpr int lead = 3, ring = 4;
  using Sums = int32_t[tile.rows][tile.columns()];

  /// As signed bytes. The rows have been taken by now, so their staging is free.
  int8_t* unpacked() const { return reinterpret_cast<int8_t*>(this->staging(0)); }

  [[gnu::noinline]] void unpack(Index column) {
    using Bytes = int8_t __attribute__((vector_size(step_bytes)));
    registers_.configure(tile.rows, chunk_terms);
    const uint8_t* codes = this->panel(column);
    auto* to = reinterpret_cast<Bytes*>(unpacked());
    for (Index left = weights_.chunks; left > 0; --left, codes += Base::chunk_bytes) {
#pragma GCC unroll 16
      for (int i = 0; i < chunk_steps * tile.vectors; ++i) {
        *to++ = bit_cast<Bytes>(Base::decode(codes, i / tile.vectors, i % tile.vectors)) -
                static_cast<int8_t>(format.middle);
      }
    }
  }

  static constexpr int a0 = Tiles::first_a, b0 = Tiles::first_b;

  INGOT_KERNEL_INLINE static void load_operands(const Chunk& a, const int8_t* codes) {
    Tiles::load<a0>(a.bytes, chunk_terms);
    Tiles::load<b0>(codes, 2 * step_bytes);
    Tiles::load<b0 + 1>(codes + step_bytes, 2 * step_bytes);
  }
  /// Neighbouring chunks take turns with two pairs of tiles.
  template <int pair>
  INGOT_KERNEL_INLINE static void start() {
    Tiles::clear<2 * pair>();
    Tiles::clear<2 * pair + 1>();
    Tiles::add<2 * pair, a0, b0, true>();
    Tiles::add<2 * pair + 1, a0, b0 + 1, true>();
  }
  template <int pair>
  INGOT_KERNEL_INLINE static void finish(Sums& sums) {
    Tiles::store<2 * pair>(sums[0], sizeof sums[0]);
    Tiles::store<2 * pair + 1>(sums[0] + width, sizeof sums[0]);
  }

  [[gnu::noinline]] void multiply_panel(const Chunk* a, Index column, Prefetch& fetcher,
                                        float* results) const {
    const Index chunks = weights_.chunks;
    const int8_t* const codes = unpacked();
    typename Base::template Totals<tile.rows> totals(weights_, column);
    alignas(64) Sums waiting[ring];
    Prefetch prefetch = fetcher;
    load_operands(a[0], codes);
    for (Index i = 0; i < chunks + lead; ++i) {
      if (i < chunks) {
        prefetch.share<Base::chunk_bytes>();
        i % 2 == 0 ? start<0>() : start<1>();
      }
      if (i >= 1 && i <= chunks)
        i % 2 == 0 ? finish<1>(waiting[(i - 1) & (ring - 1)])
                   : finish<0>(waiting[(i - 1) & (ring - 1)]);
      if (i + 1 < chunks) load_operands(a[i + 1], codes + (i + 1) * unpacked_bytes);
      if (i < lead) continue;
      const Sums& sums = waiting[(i - lead) & (ring - 1)];
      totals.add(a[i - lead],
                 [&](int row, int v) INGOT_INLINE_LAMBDA { return load(sums[row] + v * width); });
    }
    fetcher = prefetch;
    totals.store(results);
  }

  Tiles registers_;
};

}  // namespace ingot::rt
