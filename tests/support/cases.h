#pragma once

#include "tests/support/fills.h"
#include "tests/support/targets.h"

namespace ingot::test {

/// Many small graphs that compile into one artifact. It runs for several rounds of sizes, on one
/// thread and on three, and every output is compared with the reference.
class Cases {
 public:
  /// A dynamic dimension that takes these sizes, one per round and then from the start.
  Dim dim(const Extents& sizes);
  Value input(const Shape& shape, DType dtype = DType::f32, const Fill& fill = normal());
  Value weight(const Extents& shape, DType dtype = DType::f32, const Fill& fill = normal());
  Value constant(const Tensor& value) { return graph_.constant(value); }
  void check(const std::string& name, Value value);

  /// Fails or, if the target's toolchain or device is missing, skips the current test. A target
  /// that is not at hand is for the long tests.
  void run(const std::string& target, std::optional<DType> precision = std::nullopt);

  /// The same for graphs that round to codes, which are checked step by step.
  void verify(const std::string& target, CompileOptions options = {});

 private:
  std::vector<NamedTensors> draw_inputs();

  Graph graph_;
  std::map<std::string, Extents> sizes_;
  std::map<std::string, Fill> fills_;
  std::mt19937 random_;
};

}  // namespace ingot::test
