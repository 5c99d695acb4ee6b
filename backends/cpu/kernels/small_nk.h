// A product whose B is tiny. Packs run through the output as it lies in memory, across the ends of
// its short rows, so that no lane is idle whatever N is.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "backends/cpu/kernels/streams.h"
#include "runtime/cpu/executor.h"

namespace ingot::rt {

/// A copy of an epilogue's operand that is the same for every row, such as a bias. Since no store
/// can change it, its packs are built once, outside the loop.
template <class T, int n>
struct SameRows {
  using Rows = Fixed<0>;
  using Columns = Fixed<1>;
  static constexpr Columns columns{};

  T elements[n];

  INGOT_KERNEL_INLINE const T* at(Index /*batch*/, Index /*row*/, Index column) const {
    return elements + column;
  }
};

template <int n, class T, class... Maps>
INGOT_KERNEL_INLINE SameRows<T, n> same_rows(View<const T, Maps...> view) {
  return with_indices<n>(
      [&]<int... columns>() { return SameRows<T, n>{{*view.at(0, 0, columns)...}}; });
}

/// Pack number `pack` of a matrix with `n` columns that starts at `row`.
template <int n, int pack>
struct FlatLanes : AnyLanes {
  Index row;

  static constexpr int row_of(int lane) { return (pack * width + lane) / n; }
  static constexpr int column_of(int lane) { return (pack * width + lane) % n; }

  template <class View>
  static constexpr bool is_flat =
      is_always<typename View::Rows, n> && (n == 1 || is_always<typename View::Columns, 1>);

  template <class View>
  INGOT_KERNEL_INLINE auto load(const View& view) const {
    const auto element = [&](int i) INGOT_INLINE_LAMBDA {
      return *view.at(0, row + row_of(i), column_of(i));
    };
    using T = decltype(element(0));
    if constexpr (is_flat<View>) {
      return rt::load(view.at(0, row, 0) + pack * width);
    } else if constexpr (same<T, float>) {
      return generate<Vec>(element);
    } else {
      T elements[width];
      for (int i = 0; i < width; ++i) elements[i] = element(i);
      return rt::load(elements);
    }
  }

  template <class View, class Pack>
  INGOT_KERNEL_INLINE void store(const View& view, Pack x) const {
    if constexpr (is_flat<View>) {
      rt::store(view.at(0, row, 0) + pack * width, x);
    } else {
      typename View::Element elements[width];
      rt::store(elements, x);
      for (int i = 0; i < width; ++i) *view.at(0, row + row_of(i), column_of(i)) = elements[i];
    }
  }

  /// Whether two packs hold all the elements of A that this one needs, if its `k` columns are
  /// dense.
  static constexpr bool fits_two_packs(int k) {
    return k >= 2 && (row_of(width - 1) + 1 - row_of(0)) * k <= 2 * width;
  }
  /// Each lane takes column `i` of its row from there.
  template <int k, int i>
  INGOT_KERNEL_INLINE static Vec pick_column(const float* group) {
    constexpr Index start = min(row_of(0) * k, (k - 2) * width);
    return shuffle(rt::load(group + start), rt::load(group + start + width),
                   [](int lane) { return static_cast<int>(row_of(lane) * k + i - start); });
  }

  /// Each lane takes its value from `of_row(r)`, for the row that it is in.
  template <int r = row_of(width - 1), class OfRow>
  INGOT_KERNEL_INLINE static Vec by_row(OfRow of_row) {
    if constexpr (r == row_of(0))
      return of_row(r);
    else
      return splice<r * n - pack * width>(by_row<r - 1>(of_row), of_row(r));
  }
};

/// The rows of B, each in at most two packs.
template <int k, int n>
struct SmallB {
  static_assert(n <= 2 * width);
  Vec rows[k][2];

  template <class View>
  INGOT_KERNEL_INLINE explicit SmallB(View b) {
    for (int i = 0; i < k; ++i) {
      rows[i][0] = rows[i][1] = Lanes<n >= width>(0, i, 0, n).load(b);
      if constexpr (n > width) rows[i][1] = EdgeLanes(0, i, width, n - width).load(b);
    }
  }
};

/// The rows from `begin` up to `end` in groups of `width`, each of which is `n` packs of output.
template <int k, int n, class A, class Sink, int... packs>
[[gnu::noinline]] void small_nk_groups(Index begin, Index end, const A a, const SmallB<k, n>& b,
                                       const Sink& shared_sink) {
  const Sink sink = shared_sink;
  // B's rows, repeated to match each pack's columns. If n divides the width, all packs are alike.
  constexpr int patterns = width % n == 0 ? 1 : n;
  Vec repeated[k][patterns];
  for (int i = 0; i < k; ++i) {
    ((repeated[i][packs % patterns] =
          shuffle(b.rows[i][0], b.rows[i][1],
                  [](int lane) { return FlatLanes<n, packs>::column_of(lane); })),
     ...);
  }
  constexpr bool has_dense_floats =
      same<typename A::Element, const float> && is_always<typename A::Columns, 1>;
  // With more than two rows in a pack, that is cheaper than splicing them.
  constexpr bool picks_columns = shuffles_any_lanes && 2 * n < width && has_dense_floats &&
                                 is_always<typename A::Rows, k> &&
                                 (FlatLanes<n, packs>::fits_two_packs(k) && ...);
  // With rows of four lanes, one load serves four values of k, and a shuffle picks each.
  constexpr bool loads_quads = !picks_columns && n == 4 && width > 4 && has_dense_floats;
  constexpr int quads = loads_quads ? k / 4 : 0;

  const auto multiply_group = [&](Index row) INGOT_INLINE_LAMBDA {
    Vec sums[n] = {};
    if constexpr (picks_columns) {
      const auto add_step = [&]<int i>() INGOT_INLINE_LAMBDA {
        (accumulate(sums[packs], FlatLanes<n, packs>::template pick_column<k, i>(a.at(0, row, 0)),
                    repeated[i][packs % patterns]),
         ...);
      };
      with_indices<k>([&]<int... is>()
                          INGOT_INLINE_LAMBDA { (add_step.template operator()<is>(), ...); });
    }
#pragma GCC unroll 4
    for (int quad = 0; quad < quads; ++quad) {
      if constexpr (loads_quads) {
        const Vec xs[n] = {FlatLanes<n, packs>::by_row([&](int r) INGOT_INLINE_LAMBDA {
          return load_repeated_quad(a.at(0, row + r, 4 * quad));
        })...};
        const auto add_step = [&]<int i>() INGOT_INLINE_LAMBDA {
          (accumulate(sums[packs],
                      shuffle(xs[packs], xs[packs], [](int lane) { return lane / 4 * 4 + i; }),
                      repeated[4 * quad + i][0]),
           ...);
        };
        with_indices<4>([&]<int... is>()
                            INGOT_INLINE_LAMBDA { (add_step.template operator()<is>(), ...); });
      }
    }
#pragma GCC unroll 16
    for (int i = picks_columns ? k : 4 * quads; i < k; ++i) {
      const auto of_row = [&](int r) INGOT_INLINE_LAMBDA { return load_one(a.at(0, row + r, i)); };
      (accumulate(sums[packs], FlatLanes<n, packs>::by_row(of_row), repeated[i][packs % patterns]),
       ...);
    }
    (sink(sums[packs], FlatLanes<n, packs>{{}, row}), ...);
  };
  // A turn reads about 512 bytes.
  take_turns(begin, end, ceil_div(128, k * width) * width,
             [&](Index first, Index count) INGOT_INLINE_LAMBDA {
               for (Index row = first; row < first + count; row += width) multiply_group(row);
             });
}

/// sink(0, m, n) takes the sum over k of a(0, m, k) * b(0, k, n).
template <int k, int n, class M, class A, class B, class Sink>
void small_nk(ThreadPool& pool, M m, A a, B b_view, Sink sink) {
  const SmallB<k, n> b(b_view);
  const Index groups = m / width;
  pool.share(groups, static_cast<double>(groups) * (k + 2) * n, [&](Index begin, Index end, int) {
    with_indices<n>([&]<int... packs>() {
      small_nk_groups<k, n, A, Sink, packs...>(begin * width, end * width, a, b, sink);
    });
  });
  for (Index row = groups * width; row < m; ++row) {
    for_lanes(0, row, 0, n, [&](auto at) INGOT_INLINE_LAMBDA {
      Vec sum{};
      for (int i = 0; i < k; ++i)
        sum = fma(load_one(a.at(0, row, i)), b.rows[i][at.column / width], sum);
      sink(sum, at);
    });
  }
}

}  // namespace ingot::rt
