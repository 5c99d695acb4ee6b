// The order in which top_k and suppression take elements, on every device.
#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// From the bits of a float, and those of its infinity.
template <class Bits>
INGOT_INLINE int64_t float_order(Bits bits, int64_t infinity_bits) {
  constexpr int sign_place = 8 * sizeof bits - 1;
  const auto size = static_cast<int64_t>(bits & ((uint64_t{1} << sign_place) - 1));
  return size > infinity_bits ? infinity_bits + 1 : bits >> sign_place != 0 ? -size : size;
}

/// An integer that compares as the element does, with NaN above all. For 32 bits it has 32 bits.
INGOT_INLINE int64_t order_of(float x) {
  return float_order(__builtin_bit_cast(uint32_t, x), 0x7f800000);
}
INGOT_INLINE int64_t order_of(double x) {
  return float_order(__builtin_bit_cast(uint64_t, x), 0x7ff0000000000000);
}
INGOT_INLINE int64_t order_of(Half x) { return float_order(x.bits, 0x7c00); }
INGOT_INLINE int64_t order_of(BFloat16 x) { return float_order(x.bits, 0x7f80); }
template <class Integer>
INGOT_INLINE int64_t order_of(Integer x) {
  return x;
}

/// An element's place in a ranking. Of equal ones the earlier is ahead.
struct Ranked {
  int64_t order;
  Index position;

  template <bool largest, class T>
  INGOT_INLINE static Ranked of(T element, Index position) {
    return {largest ? order_of(element) : ~order_of(element), position};
  }
  INGOT_INLINE bool is_ahead_of(const Ranked& other) const {
    return order != other.order ? order > other.order : position < other.position;
  }
};

}  // namespace ingot::rt
