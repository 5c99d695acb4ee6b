// The weights that an artifact stores, for one plan or for several.
#pragma once

#include "plan/memory.h"
#include "runtime/moves.h"

namespace ingot {

struct StoredWeights {
  std::map<int64_t, Recipe> by_offset;  ///< None is empty.
  int64_t bytes = 0;

  /// As the steps of this plan expect them.
  static StoredWeights of(const Plan& plan, const MemoryPlan& memory);
};

/// See runtime/moves.h.
struct Arrangement {
  struct Move {
    rt::Move::Kind kind;
    int64_t to;
    rt::Move::Place from;
    int64_t size;
    std::vector<rt::Move::Axis> axes{};
    rt::Move::Place factors{};
  };

  int64_t bytes = 0, scratch_bytes = 0;
  std::vector<Move> moves{};
};

struct SharedWeights {
  StoredWeights stored;
  std::vector<Arrangement> arrangements;  ///< One for each variant.
};

/// Stores once what the variants pack in different ways. Each recipe is cut where it meets those
/// of all other variants, or at a step that only the compiler can take; the rest becomes moves.
SharedWeights share_weights(const std::vector<StoredWeights>& variants);

}  // namespace ingot
