#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

/// A scalar program over operands that broadcast against each other.
struct Elementwise {
  static constexpr std::string_view name = "elementwise";

  ScalarProgram program;
  /// The result has at least this shape, so a broadcast in front of the op can be dropped.
  Shape least_shape{};

  std::string attributes() const;
  bool reads_sizes() const { return program.reads_sizes(); }
  bool has_edges() const { return program.has_edges(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

/// In the type that kernels compute it in.
inline Value widened(Value x) { return cast(x, computed_type(x.dtype())); }

/// As f32, unless it is f64.
inline Value as_real(Value x) { return x.dtype() == DType::f64 ? x : cast(x, DType::f32); }

}  // namespace ingot
