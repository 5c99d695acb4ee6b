#pragma once

#include "ops/window.h"

namespace ingot {

/// The largest or the mean of each window over images [batch, spatial..., channels] of floats.
/// The largest of bytes is an f32. A NaN makes the result NaN. Over no elements, max is -infinity
/// and an average is NaN.
struct Pool {
  static constexpr std::string_view name = "pool";
  static constexpr bool needs_search = false;
  /// `padded_average` counts the padding as zeros, but not what overhangs it in ceil mode.
  /// The others see only the input.
  enum class Kind : uint8_t { max, average, padded_average };

  Kind kind;
  Window window;
  Epilogue epilogue{};

  std::string attributes() const;
  bool reads_sizes() const { return window.reads_sizes(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  /// M output pixels, N channels, and K taps.
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;
};

std::string to_string(Pool::Kind kind);

}  // namespace ingot
