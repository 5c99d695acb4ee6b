// One operand of an epilogue, such as a residual, which waits in registers while a tile's products
// are made.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"

namespace ingot::rt {

/// Marks that operand. It has 16-bit elements, and contiguous columns.
template <class View>
struct ReadAhead : View {
  static constexpr bool is_read_ahead = true;
};

template <class View>
INGOT_DEVICE ReadAhead<View> read_ahead(View view) {
  return {view};
}

/// Lanes that only fetch it.
struct FetchingLanes : Lanes<8> {
  uint4& fetched;

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_read_ahead; })
      fetched = *reinterpret_cast<const uint4*>(view.at(batch, row, column));
    return decltype(Lanes<8>::load(view)){};
  }

  template <class View, class Computed>
  INGOT_DEVICE void store(View /*view*/, Vec<Computed, 8> /*x*/) const {}
};

template <class Sink>
INGOT_DEVICE uint4 fetch_ahead(Sink sink, Lanes<8> at) {
  uint4 fetched{};
  sink(at.splat(0.0F), FetchingLanes{at, fetched});
  return fetched;
}

/// Lanes that have it.
struct SuppliedLanes : Lanes<8> {
  uint4 fetched;

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_read_ahead; }) {
      const auto elements = bit_cast<Vec<ElementOf<View>, 8>>(fetched);
      return generate<8>([&](int i) { return unpack(elements[i]); });
    } else {
      return Lanes<8>::load(view);
    }
  }
};

}  // namespace ingot::rt
