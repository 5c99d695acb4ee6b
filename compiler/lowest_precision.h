// Which tolerance is due: that of the coarsest rounding that a value depends on.
#pragma once

#include <unordered_map>

#include "artifact/manifest.h"
#include "profiler/tolerance.h"

namespace ingot {

/// How a graph was compiled.
struct Arithmetic {
  std::optional<DType> precision{};
  bool uses_tf32 = false;
};

inline Arithmetic arithmetic_of(const Manifest& manifest) {
  return {manifest.precision, manifest.target.uses_tf32};
}

/// By the ids of the nodes, for a graph that is computed as it stands.
std::unordered_map<int, Precision> lowest_precisions(const Graph& graph,
                                                     const Arithmetic& arithmetic);

/// By the names of the outputs, for a model before and after the passes.
std::map<std::string, Precision> output_precisions(const Graph& model,
                                                   const Arithmetic& arithmetic);

}  // namespace ingot
