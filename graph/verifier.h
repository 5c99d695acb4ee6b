#pragma once

#include "graph/op.h"

namespace ingot {

/// Throws an Error unless the graph is a model: it has outputs, and its inputs give every symbol.
void check_complete(const Graph& graph);

/// Throws an InternalError unless every node still takes its operands and has the type that they
/// imply. Runs after every pass.
void verify_graph(const Graph& graph);

}  // namespace ingot
