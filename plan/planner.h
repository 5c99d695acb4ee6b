#pragma once

#include "plan/abilities.h"

namespace ingot {

/// Plans an optimised graph for any device. Views become strides, and a producer writes straight
/// into the output or the concat slot where its result is wanted; only what is left is copied.
Plan make_plan(const Graph& graph, const Abilities& abilities = {});

}  // namespace ingot
