// The engine of dot_product.h for floats and coded weights. It rounds each chunk of a row to bytes,
// sums those exactly, and scales the sum by both operands' scales.
#pragma once

#include "backends/cpu/kernels/dot_limits.h"
#include "backends/cpu/kernels/dot_product.h"
#include "backends/cpu/kernels/round_chunk.h"

namespace ingot::rt {

struct BlockFormat {
  DotTile tile;
  /// With 4, a byte holds two steps. With 4 and 7, a chunk fits the 16-bit lanes.
  int bits;
  int middle;      ///< The code that stands for 0. If that is 0 itself, the codes are signed.
  int norm_limit;  ///< Of the activations, or 0.
  bool has_offsets;
};

template <class Scale>
struct BlockWeights {
  const uint8_t* codes;  ///< [panels][steps][columns][depth]
  const Scale* scales;   ///< [panels][blocks][columns]
  const float* offsets;  ///< Likewise: what the middle code stands for, if that is not 0.
  Index chunks, block_chunks;
};

template <BlockFormat format, class Scale>
class BlockEngine {
 public:
  static constexpr DotTile tile = format.tile;
  using Sum = float;

  BlockEngine(const BlockWeights<Scale>& weights, char* scratch)
      : weights_(weights), scratch_(scratch) {}

  float* staging() const { return reinterpret_cast<float*>(scratch_); }
  static Index tiles_that_fit(Index usual) { return usual; }

  Prefetch prefetch_of(Index /*group*/, Index column, Index tiles) const {
    return {reinterpret_cast<const char*>(panel(column)), ceil_div(chunk_bytes, tiles)};
  }

  [[gnu::noinline]] bool take(Index number, Index /*row*/, int count, Terms<float> terms) const {
    Chunk* const chunks = chunks_of(number);
    const Index length = weights_.chunks;
    for (int r = 0; r < count; ++r) {
      for (Index i = 0; i < length; ++i) {
        const auto [codes, scale, sums] =
            round_chunk<format.norm_limit>(terms.data + r * terms.pitch + i * chunk_terms);
        Chunk& chunk = chunks[i];
        chunk.template set_row<true>(r, codes);
        chunk.scales[r] = scale;
        if (format.has_offsets) chunk.totals[r] = scale * static_cast<float>(sums[0] + sums[1]);
        chunk.starts[r] = is_short
                              ? (-format.middle * sums[0] & 0xffff) | -format.middle * sums[1] << 16
                              : -format.middle * (sums[0] + sums[1]);
      }
    }
    // The rest of a tile is multiplied too, and a subnormal there would be slow.
    for (Index i = 0; count > 1 && count < tile.rows && i < length; ++i) {
      for (int r = count; r < tile.rows; ++r) chunks[i].scales[r] = chunks[i].totals[r] = 0;
    }
    return true;
  }

  INGOT_KERNEL_INLINE void multiply(Index number, int count, Index /*group*/, Index column,
                                    Index columns, Prefetch& prefetch, float* sums) const {
    with_height<tile.rows / Dot::rows>(count, [&]<int groups>() {
      multiply_span<groups>(chunks_of(number), column, columns, prefetch, sums);
    });
  }

 private:
  static constexpr bool is_wide = Dot::sums_pairs && format.bits == 8,
                        is_short = Dot::sums_pairs && !is_wide;
  static constexpr Index chunk_bytes = tile.columns() * chunk_terms / (format.bits == 4 ? 2 : 1);

  struct Chunk : ChunkOfA<tile.rows, is_wide> {
    float scales[tile.rows], totals[tile.rows];
    int32_t starts[tile.rows];  ///< What takes the middle code out of the sums.
  };
  static_assert(sizeof(Chunk) == sizeof(Chunk::bytes) + tile.rows * rounded_notes_bytes);

  Chunk* chunks_of(Index number) const {
    return reinterpret_cast<Chunk*>(staging() + tile.rows * weights_.chunks * chunk_terms) +
           number * weights_.chunks;
  }

  const uint8_t* panel(Index column) const {
    return weights_.codes + column / tile.columns() * weights_.chunks * chunk_bytes;
  }

  template <class Steps = Dot>
  INGOT_KERNEL_INLINE static auto decode(const uint8_t* codes, int step, int vector) {
    const auto both = load_bits<typename Steps::Weights>(
        codes + ((format.bits == 4 ? step / 2 : step) * tile.vectors + vector) * step_bytes);
    if constexpr (format.bits == 4) return (step % 2 == 0 ? both : both >> 4) & 0x0f0f0f0f;
    return both;
  }

  template <int groups, class Steps = Dot>
  INGOT_KERNEL_INLINE static void sum_chunk(I32 (&sums)[groups][tile.vectors], const Chunk& a,
                                            const uint8_t* codes) {
#pragma GCC unroll 16
    for (int i = 0; i < chunk_steps * (is_wide ? 2 : 1); ++i) {
      const int step = is_wide ? i / 2 : i;
      typename Steps::Weights weights[tile.vectors];
#pragma GCC unroll 8
      for (int v = 0; v < tile.vectors; ++v) {
        weights[v] = decode(codes, step, v);
        if constexpr (is_wide) weights[v] = Steps::half_of(weights[v], i % 2);
      }
#pragma GCC unroll 16
      for (int g = 0; g < groups; ++g) {
        const auto terms = Steps::load_rows(a.at(g, step, is_wide ? i % 2 : 0));
#pragma GCC unroll 8
        for (int v = 0; v < tile.vectors; ++v) {
          I32& sum = sums[g][v];
          if (i == 0) sum = format.middle == 0 ? I32{} : load_by_row(a.starts + g * Dot::rows);
          if constexpr (is_wide)
            Steps::add_long(sum, Steps::wide_pairs(terms, weights[v]));
          else if constexpr (is_short)
            sum = Steps::add_short(sum, Steps::pairs(weights[v], terms));
          else
            Steps::template add<false>(sum, terms, weights[v]);
        }
      }
    }
    if constexpr (is_short) {
#pragma GCC unroll 32
      for (int i = 0; i < groups * tile.vectors; ++i)
        sums[i / tile.vectors][i % tile.vectors] =
            Steps::widened(sums[i / tile.vectors][i % tile.vectors]);
    }
  }

  template <int groups>
  [[gnu::noinline]] void multiply_span(const Chunk* first, Index column, Index columns,
                                       Prefetch& fetcher, float* results) const {
    const Index block_chunks = weights_.block_chunks;
    const Chunk* const end = first + weights_.chunks;
    const uint8_t* codes = panel(column);
    const Index skipped = column * ceil_div(weights_.chunks, block_chunks);
    const Scale* scales = weights_.scales + skipped;
    const float* offsets = format.has_offsets ? weights_.offsets + skipped : nullptr;
    Prefetch prefetch = fetcher;
    for (Index done = 0; done < columns; done += tile.columns()) {
      Vec totals[groups][tile.vectors] = {};
      Index left = block_chunks;
      for (const Chunk* a = first; a < end; ++a, codes += chunk_bytes) {
        prefetch.template share<chunk_bytes>();
        I32 sums[groups][tile.vectors];
        sum_chunk(sums, *a, codes);
#pragma GCC unroll 8
        for (int v = 0; v < tile.vectors; ++v) {
          const Vec scale = load_by_column(scales + v * dot_columns);
#pragma GCC unroll 16
          for (int g = 0; g < groups; ++g) {
            Vec& total = totals[g][v];
            total =
                fma(cast<float>(sums[g][v]) * load_by_row(a->scales + g * Dot::rows), scale, total);
            if constexpr (format.has_offsets)
              total = fma(load_by_row(a->totals + g * Dot::rows),
                          load_by_column(offsets + v * dot_columns), total);
          }
        }
        if (--left > 0 && a + 1 < end) continue;
        left = block_chunks;
        scales += tile.columns();
        if (format.has_offsets) offsets += tile.columns();
      }
#pragma GCC unroll 32
      for (int i = 0; i < groups * tile.vectors; ++i) {
        store_sums(results + i / tile.vectors * Dot::rows * longest_span + done +
                       i % tile.vectors * dot_columns,
                   longest_span, totals[i / tile.vectors][i % tile.vectors]);
      }
    }
    fetcher = prefetch;
  }

  BlockWeights<Scale> weights_;
  char* scratch_;
};

}  // namespace ingot::rt
