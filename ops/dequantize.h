// Tensors that are held as narrow codes.
#pragma once

#include "graph/op.h"
#include "ops/recipe.h"

namespace ingot {

/// How codes are to be read, apart from their type.
struct Encoding {
  /// Of integers: 4 and 7 say that no code leaves that range. 7 is `CodeFormat::int7`.
  int bits = 8;
  /// Along each axis, how many neighbours share a scale and a zero. The last run may be shorter.
  Extents block;
  /// Whether a product with these weights may round its other operand to 8 bits.
  bool rounds_activations = false;

  /// That of the scales and the zeros.
  Extents grid(const Extents& codes) const;
  bool operator==(const Encoding&) const = default;
};

std::string to_string(const Encoding& encoding);

/// `(codes - zeros) * scales`, of a static shape. It marks weights, and is never folded. Products
/// take it over where a target has a kernel for that; see passes/quantization/lower_quantized.cpp.
struct Dequantize {
  static constexpr std::string_view name = "dequantize";

  Encoding encoding;
  DType dtype = DType::f32;

  std::string attributes() const { return fmt::format("{} to {}", to_string(encoding), dtype); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const { return {dtype, in[0].shape}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;

  Value in_plain_ops(const std::vector<Value>& operands) const;
};

/// One number for each block of an axis, repeated for each of `size` positions.
Value over_blocks(Value numbers, int axis, int64_t block, const Dim& size);

/// Such a weight, outside a graph.
struct CodedWeight {
  Encoding encoding;
  Recipe codes, scales, zeros;

  const Extents& shape() const { return codes.shape(); }
  /// Whether each position of the first axis has one scale and one zero.
  bool is_by_channel() const;
  CodedWeight transposed(const Axes& order) const;
  /// Nothing if the blocks would be no boxes.
  std::optional<CodedWeight> reshaped(const Extents& target) const;
  /// With scales and zeros of its own for each position of the axis.
  CodedWeight spread_along(int axis) const;
  Recipe decoded() const;
  Value add_to(Graph& graph, DType dtype) const;
};

/// The weight that a value is, through casts, transposes, reshapes and concats.
std::optional<CodedWeight> as_coded_weight(Value value);

/// Whether it is known before a run, as a constant or as codes.
inline bool is_weight(Value value) { return value.is_constant() || as_coded_weight(value); }

/// Codes that a run computes, with an f32 zero and scale that broadcast to them.
struct CodedActivations {
  Value codes, zero, scale;

  /// One elementwise op, so that it moves and fuses like any other.
  Value decoded() const;
  /// The inverse, through casts; and through views, if the zero and the scale are single numbers.
  static std::optional<CodedActivations> behind(Value value);
};

/// The nearest codes of an integer type, for an f32 in units of the scale.
Value nearest_codes(Value steps, Value zero, DType dtype);

/// u8 codes that span 0 and the values along these axes, or along all.
CodedActivations quantized_by_range(Value x, const std::vector<int64_t>& axes = {});

}  // namespace ingot
