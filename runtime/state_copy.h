// Between a state as its user sees it, and as it is stored: see plan/state_layout.h.
#pragma once

#include <string.h>

#include "runtime/element_types.h"
#include "runtime/program.h"

namespace ingot::rt {

inline Index element_count(const ingot_shape& shape) {
  Index count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) count *= shape.dims[axis];
  return count;
}

/// The types are equal, or one is f32 and the other has 16 bits.
inline void convert_elements(char* to, int to_type, const char* from, int from_type, Index count) {
  if (to_type == from_type) {
    memcpy(to, from, count * element_types[to_type].bytes);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    float wide = 0;
    uint16_t bits = 0;
    if (from_type == INGOT_F32) {
      memcpy(&wide, from + i * sizeof wide, sizeof wide);
      bits = to_type == INGOT_F16 ? to_half(wide).bits : to_bfloat16(wide).bits;
      memcpy(to + i * sizeof bits, &bits, sizeof bits);
    } else {
      memcpy(&bits, from + i * sizeof bits, sizeof bits);
      wide = from_type == INGOT_F16 ? widen(Half{bits}) : widen(BFloat16{bits});
      memcpy(to + i * sizeof wide, &wide, sizeof wide);
    }
  }
}

/// Calls `visit(given, stored, count)` with the positions of each run of elements in both orders.
template <class Visit>
void for_each_run(const ingot_shape& shape, int outermost, Visit visit) {
  if (outermost <= 0) return visit(0, 0, element_count(shape));
  const Index length = shape.dims[outermost];
  Index outer = 1, inner = 1;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (axis != outermost) (axis < outermost ? outer : inner) *= shape.dims[axis];
  }
  for (Index i = 0; i < outer; ++i) {
    for (Index position = 0; position < length; ++position)
      visit((i * length + position) * inner, (position * outer + i) * inner, inner);
  }
}

}  // namespace ingot::rt
