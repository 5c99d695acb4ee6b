// The `at` of sources and sinks: which elements a thread's vector holds.
#pragma once

#include "backends/cuda/kernels/functions.cuh"
#include "backends/kernels/view.h"

namespace ingot::rt {

template <class T>
T without_const(const T*);
template <class View>
using ElementOf = decltype(without_const(View::data));

/// Whether a map runs along memory, at least in stretches.
template <class Map>
inline constexpr bool is_contiguous = is_always<Map, 1>;
template <class Size, class Stride, class Outer>
inline constexpr bool is_contiguous<Split<Size, Stride, Outer>> = is_always<Stride, 1>;

template <class Map>
INGOT_DEVICE bool steps_by_multiples(Map map, int n) {
  if constexpr (is_split<Map>) {
    return map.stride % n == 0 && steps_by_multiples(map.outer, n);
  } else {
    return map % n == 0;
  }
}

/// `n` neighbouring columns. All of them exist, and in a view whose columns are contiguous they
/// are an aligned vector: a kernel asks a Probe first, and otherwise uses Lanes<1>.
template <int n>
struct Lanes {
  static constexpr int width = n;

  Index batch, row, column;

  template <class T>
  INGOT_DEVICE Vec<T, n> splat(T x) const {
    return generate<n>([&](int) { return x; });
  }

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { view.read(*this); }) {
      return view.read(*this);
    } else if constexpr (is_contiguous<typename View::Columns>) {
      const auto elements = load_vector<n>(view.at(batch, row, column));
      return generate<n>([&](int i) { return unpack(elements[i]); });
    } else {
      return generate<n>([&](int i) { return unpack(*view.at(batch, row, column + i)); });
    }
  }

  template <class View, class Computed>
  INGOT_DEVICE void store(View view, Vec<Computed, n> x) const {
    store_packed(view, pack_all<typename View::Element>(x));
  }

  template <class View>
  INGOT_DEVICE void store_packed(View view, Vec<typename View::Element, n> elements) const {
    if constexpr (is_contiguous<typename View::Columns>) {
      store_global(view.at(batch, row, column), elements);
    } else {
#pragma unroll
      for (int i = 0; i < n; ++i) *view.at(batch, row, column + i) = elements[i];
    }
  }
};

/// Lanes whose store goes to a variable. A store to memory would hold back the loads after it.
template <class At, class T>
struct DivertedLanes : At {
  static constexpr int n = At::width;

  Vec<T, n>& result;

  template <class View, class Computed>
  INGOT_DEVICE void store(View /*view*/, Vec<Computed, n> x) const {
    result = pack_all<T>(x);
  }
};

/// What `sink` would store to its view, which has the type `Output`.
template <class Output, class Sink, class Value, class At>
INGOT_DEVICE auto result_of(Sink sink, Value value, At at) {
  Vec<ElementOf<Output>, At::width> result;
  sink(value, DivertedLanes<At, ElementOf<Output>>{at, result});
  return result;
}

/// Stands in for Lanes to hand `visit` the address of each element that a program reads.
template <class Visit>
struct AddressVisitor : Lanes<1> {
  Visit visit;

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_on_chip; }) {
      return splat(0.0F);
    } else {
      visit(view.at(batch, row, column), is_always<typename View::Rows, 0>);
      return splat(decltype(unpack(*view.data)){});
    }
  }

  template <class View, class Computed>
  INGOT_DEVICE void store(View /*view*/, Vec<Computed, 1> /*x*/) const {}
};

/// Brings what a sink will read into L2.
template <bool only_what_differs_by_row = false, class Sink>
INGOT_DEVICE void prefetch_operands(Sink sink, Lanes<1> at) {
  const auto visit = [](const void* address, bool is_for_all_rows) {
    if (!only_what_differs_by_row || !is_for_all_rows) prefetch(address);
  };
  sink(at.splat(0.0F), AddressVisitor<decltype(visit)>{at, visit});
}

/// Brings what a sink will read at `place(0)` to `place(count - 1)` into L1. That takes the time of
/// a load, so it is for a thread that has to wait anyway, after earlier kernels have ended.
template <int count, bool only_what_all_rows_share = false, class Sink, class Place>
INGOT_DEVICE void touch_operands(Sink sink, Place place) {
  uint32_t bits = 0;
  const auto visit = [&](const void* address, bool is_for_all_rows) {
    if (!only_what_all_rows_share || is_for_all_rows) bits ^= *static_cast<const uint8_t*>(address);
  };
#pragma unroll
  for (int i = 0; i < count; ++i)
    sink(Lanes<1>{}.splat(0.0F), AddressVisitor<decltype(visit)>{place(i), visit});
  pretend_to_use(bits);
}

/// Where vectors of `n` columns are aligned in all of some views.
template <int n>
struct Alignment {
  Index row = 0;           ///< The row that `lead` is for.
  int lead = -1;           ///< The columns before the first vector; -1 if no view cares.
  bool in_row = true;      ///< Whether the views agree on `lead`.
  bool rows_agree = true;  ///< Whether all rows and batches have that lead.

  INGOT_DEVICE bool everywhere() const { return in_row && rows_agree && lead <= 0; }

  template <class View>
  INGOT_DEVICE void include(View view) {
    using Columns = typename View::Columns;
    if constexpr (n > 1 && is_contiguous<Columns>) {
      const auto address = reinterpret_cast<uintptr_t>(view.at(0, row, 0));
      const auto own_lead = static_cast<int>(-(address / sizeof *view.data) % n);
      in_row &= lead < 0 || lead == own_lead;
      lead = own_lead;
      rows_agree &= steps_by_multiples(view.batches, n) && steps_by_multiples(view.rows, n);
      if constexpr (is_split<Columns>) {
        in_row &=
            lead == 0 && view.columns.size % n == 0 && steps_by_multiples(view.columns.outer, n);
      }
    }
  }
};

/// Stands in for Lanes to learn which views a source or a sink touches. No memory is accessed,
/// and the compiler drops the arithmetic.
template <int n>
struct Probe {
  Alignment<n>& alignment;

  template <class T>
  INGOT_DEVICE Vec<T, 1> splat(T x) const {
    return {x};
  }

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_on_chip; }) {
      return splat(0.0F);
    } else {
      alignment.include(view);
      return splat(decltype(unpack(*view.data)){});
    }
  }

  template <class View, class Computed>
  INGOT_DEVICE void store(View view, Vec<Computed, 1> /*x*/) const {
    alignment.include(view);
  }
};

/// Whether `touch(at)` may be given any Lanes<n> whose first column is a multiple of `n`.
template <int n, class Touch>
INGOT_DEVICE bool takes_vectors(Touch touch) {
  Alignment<n> alignment;
  touch(Probe<n>{alignment});
  return alignment.everywhere();
}

/// Whether the view's rows are made of aligned vectors of `n` elements.
template <int n, class View>
INGOT_DEVICE bool has_vectors(View view) {
  return is_contiguous<typename View::Columns> && takes_vectors<n>([&](auto at) { at.load(view); });
}

}  // namespace ingot::rt
