#pragma once

#include <optional>

#include "ops/window.h"

namespace ingot {

/// Images [batch, spatial..., C] correlated with weights [O, taps..., C / groups], which have a
/// static shape. Each group of O / groups outputs reads its own C / groups channels. The padding
/// holds zeros, which are multiplied like any other element. A bias is an epilogue.
struct Conv {
  static constexpr std::string_view name = "conv";
  static constexpr int64_t table_width = 256;

  Window window;
  int64_t groups = 1;
  /// If so, the images are u8, and a third operand [C, 256] says what each byte of a channel stands
  /// for.
  bool has_table = false;
  Epilogue epilogue{};
  bool widens_weights = false;  ///< See `takes_factors`.

  std::string attributes() const;
  bool reads_sizes() const { return window.reads_sizes(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  /// As a product: M output pixels, N output channels, and K terms in each sum.
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
