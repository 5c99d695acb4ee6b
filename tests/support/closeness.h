// How near a kernel's results must be to the reference's.
#pragma once

#include <gtest/gtest.h>

#include "compiler/lowest_precision.h"

namespace ingot::test {

using Precisions = std::map<std::string, Precision>;

/// Stricter than `verify`: an f32 result has f32's tolerance, also if a 16-bit value led to it.
inline Precisions strict_precisions(const Graph& graph, std::optional<DType> precision = {}) {
  Precisions precisions = output_precisions(graph, {precision});
  for (const auto& [name, value] : graph.outputs()) {
    const DType own = precision.value_or(is_float(value.dtype()) ? value.dtype() : DType::f32);
    precisions[name] = std::min<Precision>(precisions[name], own);
  }
  return precisions;
}

inline void expect_close(const NamedTensors& got, const NamedTensors& want,
                         const Precisions& precisions, const std::string& where = "") {
  for (const auto& [name, expected] : want) {
    const OutputCheck check = compare_output(name, got.at(name), expected, precisions.at(name));
    EXPECT_TRUE(check.passed) << name << " " << to_string(expected.type()) << " " << where << ": "
                              << check.detail;
  }
}

}  // namespace ingot::test
