#pragma once

#include "ops/ops.h"
#include "passes/pipeline.h"
#include "tests/support/cases.h"

namespace ingot::test {

class Passes : public testing::Test {
 protected:
  Value input(const Shape& shape, DType dtype = DType::f32) {
    return g.input(fmt::format("x{}", g.inputs().size()), shape, dtype);
  }
  Value weight(const Extents& shape, DType dtype = DType::f32) {
    return g.constant(random_tensor(shape, dtype, normal(), random));
  }

  /// Makes the values outputs, optimises, compares, and returns the names of the ops that remain.
  std::vector<std::string> optimized(const std::vector<Value>& outputs,
                                     std::optional<DType> precision = std::nullopt) {
    for (const Value value : outputs) g.output(fmt::format("y{}", g.outputs().size()), value);
    NamedTensors inputs;
    for (const auto& [name, value] : g.inputs()) {
      inputs.emplace(
          name, random_tensor(evaluate(value.shape(), {{"batch", 5}, {"seq", 7}, {"total", 7}}),
                              value.dtype(), is_float(value.dtype()) ? normal() : integers(-3, 3),
                              random));
    }
    const NamedTensors before = evaluate_reference(g, inputs);
    optimize(g, precision);
    const NamedTensors after = evaluate_reference(g, inputs);
    for (const auto& [name, want] : before) {
      const OutputCheck check =
          compare_output(name, after.at(name), want, precision.value_or(DType::f32));
      EXPECT_TRUE(check.passed) << check.detail << '\n' << to_string(g);
    }
    std::vector<std::string> names;
    for (const Value node : g.nodes()) {
      if (!node.origins().empty()) names.emplace_back(node.op().name());
    }
    return names;
  }

  /// The same, without the views.
  std::vector<std::string> kernels(const std::vector<Value>& outputs,
                                   std::optional<DType> precision = std::nullopt) {
    std::vector<std::string> names = optimized(outputs, precision);
    const std::set<std::string> views{"reshape", "transpose", "slice", "broadcast"};
    std::erase_if(names, [&](const std::string& name) { return views.contains(name); });
    return names;
  }

  /// The first node of a kind.
  template <class T>
  Value find() const {
    for (const Value node : g.nodes()) {
      if (node.as<T>()) return node;
    }
    fail("no {} in\n{}", T::name, to_string(g));
  }

  Value result() const { return g.outputs().front().value; }
  std::string epilogue() const { return to_string(*result().op().epilogue()); }

  Graph g;
  Dim batch = g.dim("batch");
  std::mt19937 random;
};

}  // namespace ingot::test
