#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// A matrix of 16-bit elements as Hopper's copy engine wants it described, to copy panels of it.
struct alignas(64) RowMap {
  uint64_t description[16];
  Index is_valid;  ///< If 0, the engine cannot read this matrix.
};

}  // namespace ingot::rt
