#pragma once

#include "graph/op.h"
#include "ops/conv.h"

namespace ingot {

/// The exact i32 sums of `(a - zero) * weights`, which wrap. Operands: `a` in u8 or i8; constant i8
/// weights; and a zero of a's type for all, for each row, or for each image.
///
/// Without a window it is A[..., K] x weights[N, K]. With one, the shapes are those of a `Conv`,
/// and the padding holds the zero.
struct IntegerProduct {
  static constexpr std::string_view name = "integer_product";
  static constexpr bool needs_search = false;

  std::optional<Window> window{};
  int64_t groups = 1;
  Epilogue epilogue{};

  /// The same in floats, on operands less their zero.
  Op in_floats() const;

  std::string attributes() const { return window ? in_floats().attributes() : ""; }
  bool reads_sizes() const { return window && window->reads_sizes(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  DimMap extract_dims(Operands in) const { return in_floats().extract_dims(in.first(2)); }
  Tensor evaluate(Tensors in) const;
};

/// For constant weights in u8 or i8 that have zeros too: one for all, or one for each output.
Value integer_product(const IntegerProduct& op, Value a, Value a_zero, Value weights,
                      Value weight_zeros);

/// Such a node in ops that every backend has, and as exact.
Value without_integer_kernel(Value node);

}  // namespace ingot
