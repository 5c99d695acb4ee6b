#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// The box in which the engine stores a result.
inline constexpr int outbox_rows = 16, outbox_columns = 32;

/// Rows of 16-bit elements as Hopper's copy engine wants them described, to copy panels of them.
struct alignas(64) RowMap {
  uint64_t description[16];
  Index is_valid;  ///< If 0, the engine cannot read these rows.
};

/// The last parameter of a kernel that uses the engine.
template <int count>
struct RowMaps {
  RowMap all[count];

  bool are_valid() const {
    for (const RowMap& map : all) {
      if (map.is_valid == 0) return false;
    }
    return true;
  }
};

}  // namespace ingot::rt
