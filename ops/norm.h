#pragma once

#include <optional>

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// Divides each row by `sqrt(mean(row * row) + epsilon)`; a layer norm first takes off its mean.
/// A scale and a bias are an epilogue.
struct Norm {
  static constexpr std::string_view name = "norm";
  static constexpr bool needs_search = false;
  enum class Kind : uint8_t { layer, rms };

  Kind kind;
  double epsilon;
  Epilogue epilogue{};

  std::string attributes() const;
  static Validity validate(Operands in);
  static Type infer(Operands in) { return in[0]; }
  static DimMap extract_dims(Operands in);
  Tensor evaluate(Tensors in) const;
};

/// Over the axes from `first_axis` on, as f32 whatever the type of `x`.
Value normalize(Norm::Kind kind, Value x, double epsilon, int64_t first_axis = -1);

}  // namespace ingot
