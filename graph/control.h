// Branches, loops, and sizes that are known only during a run. They lie in the one graph, so passes
// see into them. A size that a run finds out is a symbol, a *late dimension*, and what is
// made of it is algebra as before.
#pragma once

#include "graph/op.h"

namespace ingot {

/// What the ops of this file have in common. The interpreter and the planner know each of them.
struct ControlOp {
  static bool reads_sizes() { return true; }
  static Validity validate(Operands /*in*/) { return {}; }
  static Type infer(Operands /*in*/) { return {DType::i64, {}}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  static Tensor evaluate(Tensors /*in*/) { bug("a control op has no value of its own"); }
};

/// One that gives late dimensions their values. Nothing reads it, so it knows its branch itself.
struct Definition : ControlOp {
  Shape conditions;
};

/// The symbol becomes the operand, which is one integer or boolean.
struct ReadSize : Definition {
  static constexpr std::string_view name = "read_size";

  Dim symbol;

  std::string attributes() const { return to_string(symbol); }
};

/// The symbol becomes the next of the context's random numbers.
struct DrawSeed : Definition {
  static constexpr std::string_view name = "draw_seed";

  Dim symbol;

  std::string attributes() const { return to_string(symbol); }
};

/// The first operand where the condition is 1, and the second where it is 0. What only the other
/// needs does not run.
struct Choose : ControlOp {
  static constexpr std::string_view name = "choose";

  Dim condition;

  std::string attributes() const { return to_string(condition); }
  Dim condition_of(size_t operand) const { return operand == 0 ? condition : 1 - condition; }
  Type infer(Operands in) const {
    Type type = in[0];
    for (int axis = 0; axis < type.rank(); ++axis)
      type.shape[axis] = in[1].shape[axis] + condition * (in[0].shape[axis] - in[1].shape[axis]);
    return type;
  }
};

/// The body of a loop is all that `Graph::nodes` lists between this node and its `LoopEnd`. The
/// operands are the first values of those that are carried, and then all else that the body reads.
struct LoopStart : ControlOp {
  static constexpr std::string_view name = "loop_start";

  Dim turn;   ///< The symbol that counts from 0.
  Dim limit;  ///< The most turns.
  size_t carried;

  std::string attributes() const { return fmt::format("{} < {}", turn, limit); }
};

/// The operands are the start, the body's definitions, the next values of those that are carried,
/// and the values that are stacked over all turns.
struct LoopEnd : Definition {
  static constexpr std::string_view name = "loop_end";

  /// A size that is carried: its symbol in the body, its values, and its symbol after the loop.
  struct Size {
    Dim inside, first, next, after;
  };

  size_t definitions;
  Dim goes_on;              ///< 0 ends the loop before its limit.
  std::vector<Size> sizes;  ///< The first is the turn.

  std::string attributes() const { return fmt::format("{} while {}", sizes[0].inside, goes_on); }
};

/// Of a start: one of its operands, as the body sees it. Of an end: the last value of one that is
/// carried, or after those a stack.
struct LoopValue : ControlOp {
  static constexpr std::string_view name = "loop_value";

  size_t index;
  Type type;

  std::string attributes() const { return std::to_string(index); }
  Type infer(Operands /*in*/) const { return type; }
};

/// A loop's nodes, from either of its two ends.
struct LoopParts {
  explicit LoopParts(Value node);

  Value start, end;
  const LoopStart* head;
  const LoopEnd* tail;
  std::vector<Value> first, next, stacked;

  /// Positive if another turn follows this one.
  Dim repeats() const { return min(tail->goes_on, head->limit - head->turn - 1); }
};

/// The last of the late dimensions that a check speaks of; it is made when that gets its value.
std::optional<Dim> last_late_dim(const ShapeCheck& check, const Shape& late_dims);

}  // namespace ingot
