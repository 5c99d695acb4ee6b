#pragma once

#include <optional>

#include "ops/reduction.h"

namespace ingot {

/// Over no elements: sum 0, prod 1, mean NaN, and for max and min the far end of the type.
/// A NaN makes the result NaN.
struct Reduce {
  static constexpr std::string_view name = "reduce";
  enum class Kind : uint8_t { sum, mean, prod, max, min };

  Kind kind;
  ReducedAxes over;
  Epilogue epilogue{};

  std::string attributes() const;
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {in[0].dtype, over.result_shape(in[0].shape)}; }
  DimMap extract_dims(Operands in) const { return over.extract_dims(in); }
  Tensor evaluate(Tensors in) const;
};

std::string to_string(Reduce::Kind kind);

/// No axes means all of them. `dtype` is the type of the result, by default that of `x`.
Value reduce(Reduce::Kind kind, Value x, std::vector<int64_t> axes = {}, bool keepdim = false,
             std::optional<DType> dtype = std::nullopt);

}  // namespace ingot
