// The engine of dot_product.h for exact sums of bytes with signed weights.
//
// Where pairs are summed in 16 bits, the compiler has worked out from the weights how wide a window
// of activations each length of chain can take. Nearly all activations lie in a narrow one around
// their zero. The few others are left out, and added one by one afterwards; if they are too many,
// the engine goes on with shorter chains, and at last with terms of 16 bits.
#pragma once

#include "backends/cpu/kernels/dot_limits.h"
#include "backends/cpu/kernels/dot_product.h"

namespace ingot::rt {

struct ByteWeights {
  const int8_t* codes;  ///< [groups][panels][steps][columns][depth]
  const int32_t* sums;  ///< Of each column: [groups][panels][columns].
  Index panels, chunks;
  /// [levels][1 + chunks]: the most that each term may be. The first chunk starts with the median
  /// of those, or 0 if that length of chain is of no use, and the least.
  const uint8_t* windows;
};

/// All that does not depend on a product's views, so that products share its code.
template <DotTile shape>
class VectorBytes {
 public:
  static constexpr DotTile tile = shape;
  using Sum = int32_t;

  VectorBytes(const ByteWeights& weights, char* scratch, int least)
      : weights_(weights), scratch_(scratch), least_(least) {
    while (Dot::sums_pairs && !is_wide() && *windows() == 0) ++level_;
  }

  uint8_t* staging(Index /*number*/ = 0) const {
    return reinterpret_cast<uint8_t*>(scratch_ + sizeof(Notes));
  }
  Index tiles_that_fit(Index usual) const { return is_wide() ? (usual + 1) / 2 : usual; }

  Prefetch prefetch_of(Index group, Index column, Index tiles) const {
    return {reinterpret_cast<const char*>(panel(group, column)), ceil_div(chunk_bytes, tiles)};
  }

  [[gnu::noinline]] void multiply(Index number, int count, Index group, Index column, Index columns,
                                  Prefetch& prefetch, int32_t* sums) const {
    const int8_t* first = panel(group, column);
    const Span span{number, first,
                    weights_.sums + group * weights_.panels * tile.columns() + column,
                    ceil_div(columns, tile.columns()), sums};
    with_height<tile.rows / Dot::rows>(count, [&]<int groups>() {
      if constexpr (Dot::sums_pairs) {
        if (is_wide()) return multiply_span<groups, 0>(span, prefetch);
        if (level_ == 0) return multiply_span<groups, chain_of(0)>(span, prefetch);
        if (level_ == 1) return multiply_span<groups, chain_of(1)>(span, prefetch);
      }
      multiply_span<groups, 1>(span, prefetch);
    });
    if constexpr (Dot::sums_pairs) add_outliers(span);
  }

 protected:
  [[gnu::noinline]] bool take(Index number, int count, Terms<uint8_t> terms, const int* zeros) {
    Notes& notes = this->notes();
    if (number == 0) notes.outlier_ends[0] = 0;
    notes.outlier_ends[number + 1] = notes.outlier_ends[number];
    const int window = Dot::sums_pairs && !is_wide() ? *windows() : UINT8_MAX;
    int32_t* shifts = notes.shifts[number];
    uint8_t bases[tile.rows];
    int any_shift = 0;
    for (int r = 0; r < count; ++r) {
      const auto start =
          static_cast<int>(min(max(zeros[r] - window / 2, least_), least_ + UINT8_MAX - window));
      const int base = Dot::mixes_signs ? start : start - INT8_MIN;
      bases[r] = static_cast<uint8_t>(base);
      any_shift |= shifts[r] = base - zeros[r];
    }
    notes.is_shifted[number] = any_shift != 0;
    if (is_wide()) {
      copy_rows<true>(number, count, terms, bases, [](auto...) {});
    } else if (!Dot::sums_pairs || windows()[1] == UINT8_MAX) {
      copy_rows<false>(number, count, terms, bases, [](auto...) {});
    } else if constexpr (Dot::sums_pairs) {
      if (!copy_but_outliers(number, count, terms, bases)) return ++level_, false;
    }
    return true;
  }

 private:
  static constexpr Index chunk_bytes = tile.columns() * chunk_terms;

  struct Outlier {
    int32_t term;
    int16_t row, value;
  };

  /// The scratch starts with these. Then come one tile's staging, and the block's chunks.
  struct alignas(64) Notes {
    int32_t shifts[most_block_tiles][tile.rows];  ///< What a row's terms lack, each.
    bool is_shifted[most_block_tiles];
    int32_t outlier_ends[most_block_tiles + 1];
    Outlier outliers[most_outliers];
  };
  static_assert(sizeof(Notes) <= byte_notes_bytes);

  struct Span {
    Index tile;
    const int8_t* codes;
    const int32_t* column_sums;
    Index panels;
    int32_t* sums;
  };

  bool is_wide() const { return Dot::sums_pairs && level_ == chain_levels; }
  const uint8_t* windows() const {
    return weights_.windows + level_ * (1 + weights_.chunks) * chunk_terms;
  }
  Notes& notes() const { return *reinterpret_cast<Notes*>(scratch_); }

  template <bool wide>
  ChunkOfA<tile.rows, wide>* chunks_of(Index number) const {
    uint8_t* first = staging() + tile.rows * (weights_.chunks + 2) * staged_chunk_bytes;
    return reinterpret_cast<ChunkOfA<tile.rows, wide>*>(first) + number * weights_.chunks;
  }

  const int8_t* panel(Index group, Index column) const {
    return weights_.codes +
           (group * weights_.panels + column / tile.columns()) * weights_.chunks * chunk_bytes;
  }

  template <bool wide, class Look>
  INGOT_KERNEL_INLINE void copy_rows(Index number, int count, Terms<uint8_t> terms,
                                     const uint8_t* bases, Look look) const {
    auto* const chunks = chunks_of<wide>(number);
    const Index length = weights_.chunks;
    for (int r = 0; r < count; ++r) {
      const uint8_t base = bases[r];
      const ChunkRow last =
          ChunkRow{} + static_cast<uint8_t>(~(base - least_));  // Lower ones wrap past it.
#pragma GCC unroll 2
      for (Index i = 0; i < length; ++i) {
        const ChunkRow row =
            load_bits<ChunkRow>(terms.data + r * terms.pitch + i * chunk_terms) - base;
        chunks[i].template set_row<false>(r, row);
        look(i, r, row, last);
      }
    }
  }

  /// False if they are so many that shorter chains are faster.
  template <class Pairs = Dot>
  INGOT_KERNEL_INLINE bool copy_but_outliers(Index number, int count, Terms<uint8_t> terms,
                                             const uint8_t* bases) {
    constexpr Index affordable_shares[chain_levels]{128, 40, 20}, slack = 32;
    Notes& notes = this->notes();
    uint8_t* const bytes = chunks_of<false>(number)->bytes;
    const Index tile_terms = weights_.chunks * tile.rows * chunk_terms;
    const Index limit =
        min(slack + (number + 1) * tile_terms / affordable_shares[level_], most_outliers);
    // They are listed without a branch, since that would mostly be mispredicted.
    struct Found {
      uint32_t lanes, line;
    };
    auto* const first = reinterpret_cast<Found*>(staging() + tile_terms);
    Found* end = first;
    const uint8_t* const most = windows() + chunk_terms;
    copy_rows<false>(number, count, terms, bases,
                     [&](Index i, int r, ChunkRow row, ChunkRow last) INGOT_INLINE_LAMBDA {
                       const auto window = load_bits<ChunkRow>(most + i * chunk_terms);
                       const uint32_t lanes = ~Pairs::signs(row <= (window < last ? window : last));
                       *end = {lanes, static_cast<uint32_t>(i * tile.rows + r)};
                       end += lanes != 0;
                     });
    Index taken = notes.outlier_ends[number];
    for (const Found* found = first; found < end;) {
      // What is left of each line goes round again.
      Found* again = first;
      for (; found < end; ++found) {
        if (taken == limit) return false;
        const auto [lanes, line] = *found;
        const int lane = __builtin_ctz(lanes), row = static_cast<int>(line % tile.rows);
        uint8_t& stored = bytes[line * chunk_terms + lane];
        const int value = static_cast<uint8_t>(stored + bases[row] - least_) -
                          static_cast<uint8_t>(bases[row] - least_);
        notes.outliers[taken++] = {static_cast<int32_t>(line / tile.rows * chunk_terms + lane),
                                   static_cast<int16_t>(row), static_cast<int16_t>(value)};
        stored = 0;
        *again = {lanes & (lanes - 1), line};
        again += (lanes & (lanes - 1)) != 0;
      }
      found = first;
      end = again;
    }
    notes.outlier_ends[number + 1] = static_cast<int32_t>(taken);
    return true;
  }

  template <class Pairs = Dot>
  INGOT_KERNEL_INLINE void add_outliers(Span span) const {
    const Notes& notes = this->notes();
    const Index panel_bytes = weights_.chunks * chunk_bytes;
    const Outlier* const end = notes.outliers + notes.outlier_ends[span.tile + 1];
    for (const Outlier* next = notes.outliers + notes.outlier_ends[span.tile]; next < end; ++next) {
      const auto term = static_cast<uint32_t>(next->term);
      const I32 picker = splat(1 << term % 4 * 8);
      const I32 value = bit_cast<I32>(typename Pairs::Shorts{} + next->value);
      const int8_t* codes = span.codes + term / 4 * tile.vectors * step_bytes;
      int32_t* sums = span.sums + next->row * longest_span;
      for (Index i = 0; i < span.panels; ++i, codes += panel_bytes) {
#pragma GCC unroll 4
        for (int v = 0; v < tile.vectors; ++v, sums += width) {
          const I32 weights = Pairs::pairs(picker, load_bits<I32>(codes + v * step_bytes));
          store(sums, load(sums) + Pairs::wide_pairs(weights, value));
        }
      }
    }
  }

  /// A chain of 0 stands for terms of 16 bits.
  template <int groups, int chain, class Steps = Dot>
  INGOT_KERNEL_INLINE static void add_steps(I32 (&sums)[groups][tile.vectors],
                                            const ChunkOfA<tile.rows, chain == 0>& a, int step,
                                            const int8_t* codes) {
    constexpr int length = chain == 0 ? 2 : chain;
    typename Steps::Weights weights[length][tile.vectors];
#pragma GCC unroll 16
    for (int i = 0; i < length * tile.vectors; ++i) {
      auto& own = weights[i / tile.vectors][i % tile.vectors];
      own = load_bits<typename Steps::Weights>(
          codes + (step * tile.vectors + (chain == 0 ? i % tile.vectors : i)) * step_bytes);
      if constexpr (chain == 0) own = Steps::half_of(own, i / tile.vectors);
    }
#pragma GCC unroll 16
    for (int g = 0; g < groups; ++g) {
      [[maybe_unused]] I32 shorts[tile.vectors];
#pragma GCC unroll 4
      for (int i = 0; i < length; ++i) {
        const auto terms = Steps::load_rows(chain == 0 ? a.at(g, step, i) : a.at(g, step + i));
#pragma GCC unroll 8
        for (int v = 0; v < tile.vectors; ++v) {
          if constexpr (!Steps::sums_pairs) {
            Steps::template add<true>(sums[g][v], terms, weights[i][v]);
          } else if constexpr (chain == 0) {
            Steps::add_long(sums[g][v], Steps::wide_pairs(terms, weights[i][v]));
          } else {
            const I32 pairs = Steps::pairs(terms, weights[i][v]);
            shorts[v] = i == 0 ? pairs : Steps::add_short(shorts[v], pairs);
            if (i == length - 1) Steps::add_long(sums[g][v], Steps::widened(shorts[v]));
          }
        }
      }
    }
  }

  template <int groups, int chain>
  [[gnu::noinline]] void multiply_span(Span span, Prefetch& fetcher) const {
    const auto* const first = chunks_of < chain == 0 > (span.tile);
    const auto* const end = first + weights_.chunks;
    const int32_t* const shifts = notes().shifts[span.tile];
    const bool is_shifted = notes().is_shifted[span.tile];
    Prefetch prefetch = fetcher;
    for (Index column = 0; column < span.panels * tile.columns(); column += tile.columns()) {
      I32 sums[groups][tile.vectors] = {};
      for (const auto* a = first; a < end; ++a, span.codes += chunk_bytes) {
        prefetch.template share<chunk_bytes>();
#pragma GCC unroll 8
        for (int step = 0; step < chunk_steps; step += max(chain, 1))
          add_steps<groups, chain>(sums, *a, step, span.codes);
      }
      if (is_shifted) {
#pragma GCC unroll 32
        for (int i = 0; i < groups * tile.vectors; ++i) {
          sums[i / tile.vectors][i % tile.vectors] +=
              load_by_row(shifts + i / tile.vectors * Dot::rows) *
              load_by_column(span.column_sums + column + i % tile.vectors * dot_columns);
        }
      }
#pragma GCC unroll 32
      for (int i = 0; i < groups * tile.vectors; ++i) {
        store_sums(span.sums + i / tile.vectors * Dot::rows * longest_span + column +
                       i % tile.vectors * dot_columns,
                   longest_span, sums[i / tile.vectors][i % tile.vectors]);
      }
    }
    fetcher = prefetch;
  }

  ByteWeights weights_;
  char* scratch_;
  int least_, level_ = 0;
};

template <class Zeros>
struct ByteWeightsAndZeros : ByteWeights {
  Zeros zeros;  ///< Of each row of A, in its type.
};

template <class Zeros>
ByteWeightsAndZeros<Zeros> with_zeros(ByteWeights weights, Zeros zeros) {
  return {weights, zeros};
}

template <class Bytes, class Zeros>
class ByteEngine : public Bytes {
 public:
  ByteEngine(const auto& weights, char* scratch)
      : Bytes(weights, scratch, same<typename Zeros::Element, const int8_t> ? INT8_MIN : 0),
        zeros_(weights.zeros) {}

  bool take(Index number, Index row, int count, Terms<uint8_t> terms) {
    int zeros[Bytes::tile.rows];
    for (int r = 0; r < count; ++r)
      zeros[r] = *zeros_.at(0, row + r, 0);  // NOLINT(bugprone-signed-char-misuse)
    return Bytes::take(number, count, terms, zeros);
  }

 private:
  Zeros zeros_;
};

/// Signed bytes move as their bits.
template <class View>
auto as_bits(View x) {
  return view(reinterpret_cast<const uint8_t*>(x.data), x.batches, x.rows, x.columns);
}

}  // namespace ingot::rt
