// Where a state lies between runs. The graph stays a pure function.
#pragma once

#include "graph/states.h"
#include "plan/strided.h"

namespace ingot {

struct StateLayout {
  DType dtype;  ///< In memory.
  /// Along which runs append to it. It lies outermost, so its strides do not depend on its length.
  std::optional<int> axis;
  bool is_in_place;  ///< The input and the output are one buffer. Otherwise two take turns.
  bool may_stay;     ///< A branch gives an empty tensor for it, which leaves it as it is.
  Shape first_shape;

  Strided place(BufferId buffer, const Shape& shape) const;
};

/// The values that memory holds: where a cache is narrowed, those inside its two casts.
StateValues stored_values(const StateValues& state);

StateLayout lay_out_state(const Graph& graph, const StateValues& state);

}  // namespace ingot
