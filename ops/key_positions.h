// What is known of the integers that an attention's scores compare.
#pragma once

#include <optional>

#include "graph/op.h"

namespace ingot {

struct KeyPosition {
  struct Bounds {
    Dim least, most;
  };

  /// By how much it grows from one key to the next, if that is -1, 0 or 1. A value of any type has
  /// 0 if it is the same for all keys.
  std::optional<int64_t> slope{};
  std::optional<Bounds> at_first_key{};  ///< For all queries.
};

/// For each register of the scores.
std::vector<KeyPosition> key_positions(Value attention);

}  // namespace ingot
