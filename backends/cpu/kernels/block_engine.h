// The engine of dot_product.h for floats and coded weights. It rounds each chunk of a row to bytes,
// sums those exactly, and scales the sum by both operands' scales.
#pragma once

#include "backends/cpu/kernels/dot_limits.h"
#include "backends/cpu/kernels/dot_product.h"
#include "backends/cpu/kernels/round_chunk.h"
#include "backends/cpu/kernels/streams.h"

namespace ingot::rt {

struct BlockFormat {
  DotTile tile;
  /// With 4, a byte holds two steps. With 4 and 7, a chunk fits the 16-bit lanes.
  int bits;
  int middle;      ///< The code that stands for 0. If that is 0 itself, the codes are signed.
  int norm_limit;  ///< Of the activations, or 0.
  bool has_offsets;
  bool is_one_block;  ///< A column has one scale, which is applied last.
};

template <class Scale>
struct BlockWeights {
  const uint8_t* codes;  ///< [panels][steps][columns][depth]
  const Scale* scales;   ///< [panels][blocks][columns]
  const float* offsets;  ///< Likewise: what the middle code stands for, if that is not 0.
  Index chunks, blocks, block_chunks;
};

template <BlockFormat format, class Scale>
class BlockEngine {
 public:
  static constexpr DotTile tile = format.tile;
  using Sum = float;

  BlockEngine(const BlockWeights<Scale>& weights, char* scratch)
      : weights_(weights), scratch_(scratch) {}

  float* staging(Index /*number*/) const { return reinterpret_cast<float*>(scratch_); }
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

  /// One row waits only for memory. So this takes several spans at once, which are `gap` columns
  /// apart, into as many rows of `results`.
  [[gnu::noinline]] void multiply_streams(Index column, Index gap, Index columns,
                                          float* results) const {
    const Chunk *const first = chunks_of(0), *const end = first + weights_.chunks;
    const uint8_t* codes = panel(column);
    const Index apart = panel(column + gap) - codes;
    for (Index done = 0; done < columns; done += tile.columns()) {
      with_indices<stream_count>([&]<int... streams>() INGOT_INLINE_LAMBDA {
        Totals<1> totals[]{{weights_, column + done + streams * gap}...};
        for (const Chunk* a = first; a < end; ++a, codes += chunk_bytes)
          (add_chunk(totals[streams], *a, codes + streams * apart), ...);
        (totals[streams].store(results + streams * Dot::rows * longest_span + done), ...);
      });
    }
  }

 protected:
  static constexpr bool is_wide = Dot::sums_pairs && format.bits == 8,
                        is_short = Dot::sums_pairs && !is_wide;
  static constexpr Index chunk_bytes = tile.columns() * chunk_terms / (format.bits == 4 ? 2 : 1);

  struct Chunk : ChunkOfA<tile.rows, is_wide> {
    float scales[tile.rows], totals[tile.rows];
    int32_t starts[tile.rows];  ///< What takes the middle code out of the sums.
  };
  static_assert(sizeof(Chunk) == sizeof(Chunk::bytes) + tile.rows * rounded_notes_bytes);

  Chunk* chunks_of(Index number) const {
    return reinterpret_cast<Chunk*>(staging(0) + tile.rows * weights_.chunks * chunk_terms) +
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

  /// The scaled sums of one panel, as its chunks come.
  template <int groups>
  class Totals {
   public:
    INGOT_KERNEL_INLINE Totals(const BlockWeights<Scale>& weights, Index column)
        : scales_(weights.scales + column * weights.blocks),
          offsets_(format.has_offsets ? weights.offsets + column * weights.blocks : nullptr),
          block_chunks_(weights.block_chunks),
          left_(block_chunks_) {}

    template <class SumOf>
    INGOT_KERNEL_INLINE void add(const Chunk& a, SumOf sum_of) {
#pragma GCC unroll 16
      for (int g = 0; g < groups; ++g) {
        const Vec row_scale = load_by_row(a.scales + g * Dot::rows);
#pragma GCC unroll 8
        for (int v = 0; v < tile.vectors; ++v) {
          Vec& total = totals_[g][v];
          const Vec sum = cast<float>(sum_of(g, v));
          total = scales_last ? fma(sum, row_scale, total) : fma(sum * row_scale, scale(v), total);
          if constexpr (format.has_offsets)
            total = fma(load_by_row(a.totals + g * Dot::rows),
                        load_by_column(offsets_ + v * dot_columns), total);
        }
      }
      if (scales_last || --left_ > 0) return;
      left_ = block_chunks_;
      scales_ += tile.columns();
      if (format.has_offsets) offsets_ += tile.columns();
    }

    INGOT_KERNEL_INLINE void store(float* results) const {
#pragma GCC unroll 32
      for (int i = 0; i < groups * tile.vectors; ++i) {
        const int g = i / tile.vectors, v = i % tile.vectors;
        store_sums(results + g * Dot::rows * longest_span + v * dot_columns, longest_span,
                   scales_last ? totals_[g][v] * scale(v) : totals_[g][v]);
      }
    }

   private:
    static constexpr bool scales_last = format.is_one_block && !format.has_offsets;

    INGOT_KERNEL_INLINE Vec scale(int v) const { return load_by_column(scales_ + v * dot_columns); }

    Vec totals_[groups][tile.vectors] = {};
    const Scale* scales_;
    const float* offsets_;
    Index block_chunks_, left_;
  };

  template <int groups>
  INGOT_KERNEL_INLINE static void add_chunk(Totals<groups>& totals, const Chunk& a,
                                            const uint8_t* codes) {
    I32 sums[groups][tile.vectors];
    sum_chunk(sums, a, codes);
    totals.add(a, [&](int g, int v) INGOT_INLINE_LAMBDA { return sums[g][v]; });
  }

  template <int groups>
  [[gnu::noinline]] void multiply_span(const Chunk* first, Index column, Index columns,
                                       Prefetch& fetcher, float* results) const {
    const Chunk* const end = first + weights_.chunks;
    const uint8_t* codes = panel(column);
    Prefetch prefetch = fetcher;
    for (Index done = 0; done < columns; done += tile.columns()) {
      Totals<groups> totals(weights_, column + done);
      for (const Chunk* a = first; a < end; ++a, codes += chunk_bytes) {
        prefetch.template share<chunk_bytes>();
        add_chunk(totals, *a, codes);
      }
      totals.store(results + done);
    }
    fetcher = prefetch;
  }

  BlockWeights<Scale> weights_;
  char* scratch_;
};

}  // namespace ingot::rt
