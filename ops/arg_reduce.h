#pragma once

#include <optional>

#include "ops/reduction.h"

namespace ingot {

/// The position of the largest or smallest element along one axis, as i64. NaN beats every
/// number. Of equals the first wins, or the last with `last_wins`.
struct ArgReduce {
  static constexpr std::string_view name = "arg_reduce";
  enum class Kind : uint8_t { max, min };

  Kind kind;
  ReducedAxes over;
  bool last_wins = false;

  std::string attributes() const;
  static bool has_edges() { return true; }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {DType::i64, over.result_shape(in[0].shape)}; }
  DimMap extract_dims(Operands in) const { return over.extract_dims(in); }
  Tensor evaluate(Tensors in) const;
};

/// With no axis, the position among all elements in row-major order.
Value arg_reduce(ArgReduce::Kind kind, Value x, std::optional<int64_t> axis, bool keepdim,
                 bool last_wins);

}  // namespace ingot
