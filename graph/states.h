// What the states of a graph are like before any pass or plan.
#pragma once

#include "graph/interpreter.h"

namespace ingot {

/// Throws unless the output can be that input of a later run.
void check_state(const Graph& graph, const std::string& input, const std::string& output);

struct StateValues {
  Value input, output;
};

/// In the order of `Graph::states`.
std::vector<StateValues> state_values(const Graph& graph);

/// The shape with which a state starts, full of zeros. Each size is a number, or a dimension of an
/// input that is no state.
Shape first_shape(const Graph& graph, const StateValues& state);

}  // namespace ingot
