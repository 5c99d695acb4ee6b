#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// The integer that a tensor must hold at one position.
struct PinnedElement {
  Index bytes, position, value;

  INGOT_INLINE bool differs_in(const void* data) const {
    return value != (bytes == sizeof(int64_t) ? static_cast<const int64_t*>(data)[position]
                                              : static_cast<const int32_t*>(data)[position]);
  }
};

}  // namespace ingot::rt
