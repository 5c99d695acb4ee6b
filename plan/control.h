#pragma once

#include "plan/strided.h"

namespace ingot {

/// What the host does between two steps: it gives late dimensions their values, and makes loops.
struct Control {
  enum class Kind : uint8_t { read, draw, start_loop, end_loop };
  struct Change {
    Dim symbol, value;
  };

  Kind kind;
  /// Positive if it reads or draws, or if the loop makes a turn.
  Dim guard;
  std::string origin;
  std::vector<Change> changes;      ///< Of a read or a draw only the symbol counts.
  std::vector<Change> at_exit{};    ///< In place of those, if the loop makes no further turn.
  std::optional<Strided> source{};  ///< Of a read.
};

}  // namespace ingot
