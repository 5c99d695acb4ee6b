#pragma once

#include <functional>
#include <map>
#include <string>

#include "graph/graph.h"

namespace ingot {

using NamedTensors = std::map<std::string, Tensor>;

/// For a caller who gives a value for one of a graph's `constant_inputs`.
[[noreturn]] void refuse_value_for(const std::string& constant_input);
void refuse_values_for(const std::vector<std::string>& constant_inputs, const NamedTensors& given);

/// Throws unless the inputs have the types and shapes that the graph takes.
void check_inputs(const Graph& graph, const NamedTensors& inputs);

/// Runs the graph on each op's reference evaluation. Floats stay f64 from node to node, bar those
/// on the way to a comparison or a truncation, and are rounded to their type at the outputs.
NamedTensors evaluate_reference(const Graph& graph, const NamedTensors& inputs);

/// Sees the result of each node but the inputs.
using NodeObserver = std::function<void(Value node, const Tensor& result)>;
/// Stands in for the evaluation of each op that computes something.
using NodeEvaluator =
    std::function<Tensor(Value node, std::vector<Tensor> operands, const Sizes& sizes)>;
NamedTensors evaluate_observed(const Graph& graph, const NamedTensors& inputs,
                               const NodeObserver& observe, const NodeEvaluator& evaluator = {});

}  // namespace ingot
