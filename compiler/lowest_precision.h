#pragma once

#include "backends/artifact/manifest.h"

namespace ingot {

/// The type whose tolerances apply to an artifact of this graph.
inline DType lowest_precision(const Graph& graph, const Manifest& manifest) {
  std::set<DType> types{manifest.precision.value_or(DType::f32)};
  for (const Value node : graph.nodes()) types.insert(node.dtype());
  if (types.contains(DType::bf16)) return DType::bf16;
  return types.contains(DType::f16) || manifest.target.uses_tf32 ? DType::f16 : DType::f32;
}

}  // namespace ingot
