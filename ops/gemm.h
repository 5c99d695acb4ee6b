#pragma once

#include "graph/op.h"
#include "ops/builders.h"

namespace ingot {

constexpr bool a_is_column_major(Layout layout) {
  return layout == Layout::crr || layout == Layout::ccr;
}
constexpr bool b_is_column_major(Layout layout) {
  return layout == Layout::rcr || layout == Layout::ccr;
}
constexpr Layout make_layout(bool a_column_major, bool b_column_major) {
  if (a_column_major) return b_column_major ? Layout::ccr : Layout::crr;
  return b_column_major ? Layout::rcr : Layout::rrr;
}
std::string to_string(Layout layout);

/// A[..., M, K] x B[..., K, N] in floats; the leading dims broadcast. K = 0 gives zeros.
struct Gemm {
  static constexpr std::string_view name = "gemm";

  Layout layout = Layout::rrr;
  Epilogue epilogue{};
  bool widens_weights = false;  ///< See `takes_factors`.

  static Validity is_valid_shape(const Shape& a, const Shape& b, Layout layout);

  std::string attributes() const { return to_string(layout); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  /// M, N and K. If B is 2-D, A's leading dims fold into M; otherwise they are "batch".
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

/// The first requirement of every product: `count` operands of one float type.
Validity takes_floats_of_one_type(Operands in, size_t count);

/// The same for two. Or else the second may be of any type that the f32 of the first holds.
Validity takes_factors(Operands in, bool widens_weights);

/// For each matrix of a product, which of the operand's matrices it reads.
std::vector<int64_t> matrix_numbers(const Extents& operand, const Extents& product);

}  // namespace ingot
