// One operand of an epilogue, such as a residual, which comes to shared memory while a tile's
// products are made.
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

/// Lanes that only start to copy it to their slot.
struct FetchingLanes : Lanes<8> {
  void* slot;

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_read_ahead; }) copy_async(slot, view.at(batch, row, column));
    return decltype(Lanes<8>::load(view)){};
  }

  template <class View, class Computed>
  INGOT_DEVICE void store(View /*view*/, Vec<Computed, 8> /*x*/) const {}
};

/// Lanes that find it there.
struct SuppliedLanes : Lanes<8> {
  const void* slot;

  template <class View>
  INGOT_DEVICE auto load(View view) const {
    if constexpr (requires { View::is_read_ahead; }) {
      const auto elements = load_vector<8>(static_cast<const ElementOf<View>*>(slot));
      return generate<8>([&](int i) { return unpack(elements[i]); });
    } else {
      return Lanes<8>::load(view);
    }
  }
};

}  // namespace ingot::rt
