// Between floats and codes.
#include <cmath>

#include "frontends/onnx/folding.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/quantization.h"
#include "frontends/onnx/tensors.h"
#include "ops/constants.h"
#include "ops/dequantize.h"
#include "ops/positions.h"

namespace ingot {
namespace {

const PackedType* packed_type_of(OnnxNode& node, const std::optional<Value>& x) {
  const auto found = x ? node.folding().packed.find(x->id()) : node.folding().packed.end();
  return found == node.folding().packed.end() ? nullptr : found->second;
}

/// A scale or a zero point with the rank of `x`, or none.
Value aligned(Value x, Value parameter, int64_t axis, int64_t block) {
  if (block > 0 && parameter.rank() != x.rank())
    fail("blocks need {} to have the rank of {}", parameter.type(), x.type());
  return block > 0 ? parameter : along_axis(parameter, axis, x.rank());
}

/// The same in f32, to broadcast to `x`.
Value spread(Value x, const std::optional<Value>& given, int64_t axis, int64_t block) {
  if (!given) return filled(x.graph(), {}, DType::f32);
  Value numbers = aligned(x, cast(*given, DType::f32), axis, block);
  if (block > 0)
    numbers = over_blocks(numbers, normalize_axis(axis, x.rank()), block, x.size(axis));
  x.graph().require(
      Validity().require_broadcast_to(numbers.shape(), x.shape(), "a scale or a zero point"));
  return numbers;
}

/// Whether the codes are the weights of a layer, rather than a bias or what a run computes.
bool are_weights(Value codes) {
  return codes.rank() >= 2 && is_static(codes.shape()) && element_count(codes.shape()) != 0 &&
         size_of(codes.dtype()) <= 2 && inputs_behind(codes).empty();
}

Value import_quantize(OnnxNode& node) {
  const std::optional<Value> zero = node.optional_input(2);
  const int64_t stated = node.integer("output_dtype", 0), precision = node.integer("precision", 0);
  const int64_t axis = node.integer("axis", 1), block = node.integer("block_size", 0);
  const PackedType* packed = zero ? packed_type_of(node, zero) : find_packed_type(stated);
  if (packed && is_float(packed->held_as))
    fail("cannot quantise to {}", element_type_name(packed->onnx));
  const DType dtype = zero          ? zero->dtype()
                      : packed      ? packed->held_as
                      : stated != 0 ? onnx_dtype(stated)
                                    : DType::u8;
  const Value x = node.input(0),
              quotient = cast(x, DType::f32) / spread(x, node.input(1), axis, block);
  const Value steps = cast(
      cast(quotient, precision != 0 ? onnx_dtype(precision) : node.input(1).dtype()), DType::f32);
  const Value shift = spread(x, zero, axis, block);
  if (dtype == DType::f8) return cast_as_told(node, steps + shift, dtype);
  node.ignore("saturate");
  if (!is_integer(dtype)) fail("cannot quantise to {}", dtype);
  if (!packed) return nearest_codes(steps, shift, dtype);
  const Value codes = cast(clamp(round(steps) + shift, packed->least(), packed->most()), dtype);
  node.folding().packed[codes.id()] = packed;
  return codes;
}

Value import_dequantize(OnnxNode& node) {
  const int64_t stated = node.integer("output_dtype", 0);
  return dequantized(node, node.input(0), node.input(1), node.optional_input(2),
                     node.integer("axis", 1), node.integer("block_size", 0),
                     stated != 0 ? onnx_dtype(stated) : node.input(1).dtype());
}

std::vector<Value> import_dynamic_quantize(OnnxNode& node) {
  const auto [codes, zero, scale] = quantized_by_range(node.input(0));
  return {codes, scale, cast(zero, DType::u8)};
}

}  // namespace

Value cast_as_told(OnnxNode& node, Value x, DType dtype) {
  constexpr double last_that_rounds_down = 464;
  if (node.flag("saturate", true) || dtype != DType::f8) return cast(x, dtype);
  const Value wide = cast(x, DType::f32);
  return cast(where(less_equal(abs(wide), last_that_rounds_down), wide, NAN), dtype);
}

Value along_axis(Value parameter, int64_t axis, int rank) {
  if (element_count(parameter.shape()) == 1) return reshape(parameter, {});
  if (parameter.rank() != 1) return parameter;
  return reshape(parameter,
                 joined(parameter.shape(), Shape(rank - normalize_axis(axis, rank) - 1, 1)));
}

Value dequantized(OnnxNode& node, Value codes, Value scales, std::optional<Value> zeros,
                  int64_t axis, int64_t block, DType dtype) {
  if (!are_weights(codes) || !is_static(scales.shape())) {
    const CodedActivations coded{codes, spread(codes, zeros, axis, block),
                                 spread(codes, scales, axis, block)};
    return cast(coded.decoded(), dtype);
  }
  const auto on_grid = [&](Value numbers) {
    numbers = aligned(codes, numbers, axis, block);
    return reshape(numbers, padded_to_rank(numbers.shape(), codes.rank()));
  };
  const Value grid = on_grid(scales);
  const PackedType* packed = packed_type_of(node, codes);
  Encoding encoding{packed && packed->bits <= 4 && is_byte(codes.dtype()) ? 4 : 8, {}};
  for (int i = 0; i < codes.rank(); ++i)
    encoding.block.push_back(grid.size(i) == 1 ? codes.size(i).value() : 1);
  if (block > 0) encoding.block[normalize_axis(axis, codes.rank())] = block;
  const Value shift =
      zeros ? on_grid(*zeros)
            : add_constant(
                  node.graph(),
                  Recipe(Tensor::of<float>({}, {0})).broadcast_to(evaluate(grid.shape(), {})));
  node.graph().require(
      Validity().require_broadcast_to(shift.shape(), grid.shape(), "the zero point"));
  return node.graph().add(Dequantize{encoding, dtype},
                          {codes, grid, broadcast_to(shift, grid.shape())});
}

Value dequantized_input(OnnxNode& node, size_t first) {
  return dequantized(node, node.input(first), node.input(first + 1), node.optional_input(first + 2),
                     1, 0, DType::f32);
}

Value quantized_output(OnnxNode& node, Value x, size_t first, DType otherwise) {
  const std::optional<Value> zero = node.optional_input(first + 1);
  return nearest_codes(x / spread(x, node.input(first), 1, 0), spread(x, zero, 1, 0),
                       zero ? zero->dtype() : otherwise);
}

OnnxOperators quantization_operators() {
  return {
      {"DequantizeLinear", import_dequantize},
      {"DynamicQuantizeLinear", import_dynamic_quantize},
      {"QuantizeLinear", import_quantize},
      {"com.microsoft.DequantizeLinear", import_dequantize},
      {"com.microsoft.QuantizeLinear", import_quantize},
  };
}

}  // namespace ingot
