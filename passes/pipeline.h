#pragma once

#include <functional>
#include <optional>

#include "graph/op.h"
#include "passes/quantization/narrowing.h"

namespace ingot {

/// Sees the graph as it was given, and after each pass.
using PassObserver = std::function<void(std::string_view pass, const Graph& graph)>;

/// Runs all passes, and the verifier after each. Without a precision the model's own types stay.
/// Even replaceable weights become fixed where a pattern takes them for its numbers.
void optimize(Graph& graph, std::optional<DType> precision = std::nullopt,
              const PassObserver& observe = {}, bool keeps_weights_replaceable = false,
              const Narrowing& narrowing = {});

}  // namespace ingot
