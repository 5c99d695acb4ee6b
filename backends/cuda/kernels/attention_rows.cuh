// What a thread of a warpgroup attention does between and after the products: it has two rows of
// the scores and of the result, and two neighbours of each eight columns.
#pragma once

#include "backends/cuda/kernels/folds.cuh"
#include "backends/cuda/kernels/key_range.cuh"

namespace ingot::rt {

template <int tile_keys, class Range, class Scores>
class QueryRows {
  static constexpr bool is_masked = requires(Scores scores) { scores.is_open; };
  static constexpr bool is_scaled = is_masked || is_same<Scores, ScaledScores>;
  static constexpr int mask_words = ceil_div(tile_keys, warp_size);

 public:
  /// `corner` is the place of the block's tile in the result.
  INGOT_DEVICE QueryRows(Lanes<1> corner, Index m, Index n, Range range, Scores scores)
      : batch_(corner.batch),
        first_row_(corner.row + warp_index() * 16 + lane_index() / 4),
        m_(m),
        n_(n),
        scores_(scores) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const KeySpan span = range.of(batch_, row(i), n);
      first_[i] = static_cast<int>(span.first);
      end_[i] = static_cast<int>(span.end);
    }
  }

  /// Reads the mask of the keys from `key` on, while their products are under way.
  INGOT_DEVICE void read_mask(int key) {
    if constexpr (is_masked) {
      const auto own = generate<mask_words>([&](int i) {
        const Lanes<1> at{batch_, 0, min(Index{key + i * warp_size + lane_index()}, n_ - 1)};
        return scores_.is_open(at.splat(0.0F), at)[0];
      });
#pragma unroll
      for (int i = 0; i < mask_words; ++i) closed_[i] = __ballot_sync(~0U, !own[i]);
    }
  }

  /// Turns the products with the keys from `key` on into weights. Returns for each row the factor
  /// that brings its earlier weights to the new scale.
  template <int across>
  INGOT_DEVICE Vec<float, 2> weigh(float (&products)[across][4], int key) {
    if constexpr (!is_scaled) score(products, key);
    if constexpr (is_masked) hide_closed(products);
    hide(products, key);
    return generate<2>([&](int i) {
      const auto slot = [&](int j) -> float& { return products[j / 2][i * 2 + j % 2]; };
      float top = fold<Max<float>, 2 * across>(slot);
      top = scalar::maximum(top, exchange(top, 1));
      top = scalar::maximum(top, exchange(top, 2));
      if constexpr (is_scaled) top = __fmul_rn(top, scores_.scale * log2_e);
      const float earlier = highest_[i];
      highest_[i] = scalar::maximum(earlier, top);
      const float base = highest_[i] == -infinity ? 0 : highest_[i];
      // The difference comes first, since a mask of -3e38 would overflow in the product.
      const auto weight = [&](float x) { return fast_exp2((x - base) * (is_scaled ? 1 : log2_e)); };
#pragma unroll
      for (int j = 0; j < 2 * across; ++j) {
        if constexpr (is_scaled) {
          slot(j) = fast_exp2(fmaf(slot(j), scores_.scale * log2_e, -base));
        } else {
          slot(j) = weight(slot(j));
        }
      }
      const float factor = weight(earlier);
      total_[i] = fmaf(total_[i], factor, fold<Sum<float>, 2 * across>(slot));
      return factor;
    });
  }

  /// Hands the weighted means to the sink, as the columns from `column` on of `columns`.
  template <bool zeroes_nan, int across, class Output, class Sink>
  INGOT_DEVICE void finish(float (&sums)[across][4], int column, int columns, Output y,
                           Sink sink) const {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      float total = total_[i] + exchange(total_[i], 1);
      total += exchange(total, 2);
      const float factor = __fdividef(1, total);
#pragma unroll
      for (int j = 0; j < 2 * across; ++j) {
        float& sum = sums[j / 2][i * 2 + j % 2];
        sum = zeroes_nan && !(total > 0) ? 0 : sum * factor;
      }
    }
    if (takes_vectors<4>([&](auto at) { sink(at.splat(0.0F), at); }))
      return store_vectors(sums, column, columns, y, sink);
    // This copy lives in local memory, where a loop can index it.
    const auto all = generate<across * 4>([&](int i) { return sums[i / 4][i % 4]; });
#pragma unroll 1
    for (int i = 0; i < across * 4; ++i) {
      const Lanes<1> at{batch_, first_row_ + i / 2 % 2 * 8, column + i / 4 * 8 + inset() + i % 2};
      if (at.row < m_ && at.column < columns) sink(at.splat(all[i]), at);
    }
  }

 private:
  static INGOT_DEVICE int inset() { return lane_index() % 4 * 2; }
  INGOT_DEVICE Index row(int i) const { return min(first_row_ + i * 8, m_ - 1); }

  /// In two chains, since each step waits for the one before.
  template <class Fold, int count, class Element>
  static INGOT_DEVICE float fold(Element element) {
    float chains[] = {element(0), element(1)};
#pragma unroll
    for (int j = 2; j < count; ++j) chains[j % 2] = Fold::merge(chains[j % 2], element(j));
    return Fold::merge(chains[0], chains[1]);
  }

  template <int across>
  INGOT_DEVICE void score(float (&products)[across][4], int key) const {
    const auto score_all = [&]<int width>(auto column) {
#pragma unroll
      for (int i = 0; i < across * 4; i += width) {
        float* own = &products[i / 4][i % 4];
        const auto some = scores_(generate<width>([&](int e) { return own[e]; }),
                                  Lanes<width>{batch_, row(i / 2 % 2), column(i / 4 * 8 + i % 2)});
#pragma unroll
        for (int e = 0; e < width; ++e) own[e] = some[e];
      }
    };
    const Index first = key + inset();
    if (key + across * 8 <= n_ && takes_vectors<2>([&](auto at) { scores_(at.splat(0.0F), at); })) {
      score_all.template operator()<2>([&](int j) { return first + j; });
    } else {
      const auto last = static_cast<int>(n_ - 1 - first);
      score_all.template operator()<1>([&](int j) { return first + ::min(j, last); });
    }
  }

  template <int across>
  INGOT_DEVICE void hide_closed(float (&products)[across][4]) const {
    uint32_t any = 0;
#pragma unroll
    for (const uint32_t word : closed_) any |= word;
    if (any == 0) return;
#pragma unroll
    for (int i = 0; i < across * 4; ++i) {
      const int j = i / 4 * 8 + i % 2;
      if ((closed_[j / warp_size] >> inset() & 1U << j % warp_size) != 0)
        products[i / 4][i % 4] = -infinity;
    }
  }

  template <int across>
  INGOT_DEVICE void hide(float (&products)[across][4], int key) const {
    const bool sees_all =
        key >= ::max(first_[0], first_[1]) && key + across * 8 <= ::min(end_[0], end_[1]);
    if (Range::is_limited ? __all_sync(~0U, sees_all) : n_ % (across * 8) == 0 || sees_all) return;
#pragma unroll
    for (int i = 0; i < across * 4; ++i) {
      const int own_row = i / 2 % 2, j = i / 4 * 8 + i % 2, origin = key + inset();
      if (j >= end_[own_row] - origin || (Range::is_limited && j < first_[own_row] - origin))
        products[i / 4][i % 4] = -infinity;
    }
  }

  /// Neighbouring lanes trade pairs, so that four of them store a whole sector of a row.
  template <int across, class Output, class Sink>
  INGOT_DEVICE void store_vectors(const float (&sums)[across][4], int column, int columns, Output y,
                                  Sink sink) const {
    const bool is_odd = lane_index() % 2 != 0;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const auto pair = [&](int j) { return Vec<float, 2>{sums[j][i * 2], sums[j][i * 2 + 1]}; };
      // Where the last eight columns have no partners, the odd lanes store nothing.
      const auto has = [&](int j) { return column + j * 16 + (is_odd ? 8 : 0) < columns; };
      const Index first = column + (is_odd ? inset() + 6 : inset());
      const auto place = [&](int j) {
        const bool is_whole = column + j * 16 + 16 <= columns;
        return Lanes<4>{batch_, row(i), is_whole || has(j) ? first + j * 16 : 0};
      };
      const auto results = generate<(across + 1) / 2>([&](int j) {
        const auto left = pair(2 * j), right = pair(::min(2 * j + 1, across - 1));
        const auto got = exchange(is_odd ? left : right, 1);
        const auto low = is_odd ? got : left, high = is_odd ? right : got;
        return result_of<Output>(sink, Vec<float, 4>{low[0], low[1], high[0], high[1]}, place(j));
      });
#pragma unroll
      for (int j = 0; j < (across + 1) / 2; ++j) {
        if (first_row_ + i * 8 < m_ && has(j)) place(j).store_packed(y, results[j]);
      }
    }
  }

  Index batch_, first_row_, m_, n_;
  Scores scores_;
  int first_[2], end_[2];
  uint32_t closed_[mask_words] = {};  ///< A bit for each key of the tile.
  /// Of the scores so far: the highest, in powers of two if they are scaled, and this thread's part
  /// of the sum of the weights.
  float highest_[2] = {-infinity, -infinity}, total_[2] = {};
};

}  // namespace ingot::rt
