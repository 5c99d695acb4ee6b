// The one rule by which an elementwise op joins its producer.
#pragma once

#include <optional>
#include <string>

#include "graph/op.h"

namespace ingot {

/// Whether the node is an elementwise op, or takes an epilogue.
bool absorbs_elementwise(Value node);

/// Why such a producer and an elementwise op that reads it must stay apart; nothing if they fuse.
std::optional<std::string> fusion_obstacle(Value producer, Value consumer);

/// A scalar program under construction, with the values that it reads.
class FusedProgram {
 public:
  /// The register of a value. A constant scalar becomes a number in the program.
  Register read(Value value);
  /// Says that a value is computed by the program itself.
  void define(Value value, Register x) { registers_[value.id()] = x; }
  /// Appends a program whose inputs are the `leading` registers and then `operands`.
  Register append(const ScalarProgram& program, std::span<const Value> operands,
                  std::vector<Register> leading = {});

  ScalarBuilder& builder() { return builder_; }
  const std::vector<Value>& operands() const { return operands_; }

 private:
  ScalarBuilder builder_;
  std::vector<Value> operands_;
  std::map<int, Register> registers_;
};

bool is_constant_scalar(Value value);

/// The program with f32 in each place where it has the type `narrow`.
ScalarProgram with_f32_for(DType narrow, const ScalarProgram& program);

struct DeclinedFusion {
  std::vector<std::string> producer, consumer;  ///< Their origins.
  std::string reason;
};

/// The pairs in an optimised graph that the rule looked at and left apart.
std::vector<DeclinedFusion> declined_fusions(const Graph& graph);

}  // namespace ingot
