// Quantised operators, spelt with exact integer sums and with floats.
#include "frontends/onnx/operators.h"
#include "frontends/onnx/tensors.h"
#include "frontends/onnx/window_attributes.h"
#include "ops/elementwise.h"
#include "ops/flow.h"
#include "ops/positions.h"

namespace ingot {
namespace {

/// One number, or one for each position of the axis, shaped to broadcast against a tensor of that
/// rank.
Value along_axis(Value parameter, int64_t axis, int rank) {
  if (element_count(parameter.shape()) == 1) return reshape(parameter, {});
  if (parameter.rank() != 1) return parameter;
  return reshape(parameter,
                 joined(parameter.shape(), Shape(rank - normalize_axis(axis, rank) - 1, 1)));
}

/// One number for each block of an axis, repeated for each of `size` positions.
Value over_blocks(Value parameter, int axis, int64_t block, const Dim& size) {
  Shape repeated = parameter.shape();
  parameter.graph().require(Validity().require_any(
      {equals(repeated[axis], ceil_div(size, block))},
      "{} does not hold one value for each block of {} in {}", parameter.type(), block, size));
  repeated.insert(repeated.begin() + axis + 1, block);
  return slice(flatten(broadcast_to(unsqueeze(parameter, axis + 1), repeated), axis, axis + 1),
               axis, 0, size);
}

/// The scale or the zero point of QuantizeLinear or DequantizeLinear, as f32.
Value parameter_of(OnnxNode& node, size_t i) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", 1), block = node.integer("block_size", 0);
  const std::optional<Value> given = node.optional_input(i);
  if (!given) return filled(node.graph(), {}, DType::f32);
  if (block > 0 && given->rank() != x.rank())
    fail("blocks need {} to have the rank of {}", given->type(), x.type());
  const Value wide = cast(*given, DType::f32);
  const Value spread = block > 0
                           ? over_blocks(wide, normalize_axis(axis, x.rank()), block, x.size(axis))
                           : along_axis(wide, axis, x.rank());
  node.graph().require(
      Validity().require_broadcast_to(spread.shape(), x.shape(), "a scale or a zero point"));
  return spread;
}

Value quantized(Value scaled, Value zero, DType dtype) {
  if (!is_integer(dtype)) fail("cannot quantise to {}", dtype);
  return cast(round(scaled) + cast(zero, DType::f32), dtype);
}

Value import_quantize(OnnxNode& node) {
  node.ignore("saturate");
  const std::optional<Value> zero = node.optional_input(2);
  const int64_t stated = node.integer("output_dtype", 0), precision = node.integer("precision", 0);
  const Value quotient = cast(node.input(0), DType::f32) / parameter_of(node, 1);
  return quantized(
      cast(cast(quotient, precision != 0 ? onnx_dtype(precision) : node.input(1).dtype()),
           DType::f32),
      parameter_of(node, 2),
      zero          ? zero->dtype()
      : stated != 0 ? onnx_dtype(stated)
                    : DType::u8);
}

Value import_dequantize(OnnxNode& node) {
  const int64_t stated = node.integer("output_dtype", 0);
  return cast((cast(node.input(0), DType::f32) - parameter_of(node, 2)) * parameter_of(node, 1),
              stated != 0 ? onnx_dtype(stated) : node.input(1).dtype());
}

/// The bytes, their scale and their zero point.
std::vector<Value> quantized_by_range(Value x) {
  const Value least = minimum(amin(x), 0), range = maximum(amax(x), 0) - least;
  const Value scale = where(equal(range, 0), 1, range / UINT8_MAX),
              zero = cast(round(-least / scale), DType::u8);
  return {quantized(x / scale, zero, DType::u8), scale, zero};
}

Value centred(Value x, const std::optional<Value>& zero, int64_t axis) {
  if (!is_narrow_integer(x.dtype())) fail("takes 8-bit integers, not {}", x.type());
  return zero ? widened(x) - widened(along_axis(*zero, axis, x.rank())) : widened(x);
}

Value integer_product(Value a, const std::optional<Value>& a_zero, Value b,
                      const std::optional<Value>& b_zero) {
  return matmul(centred(a, a_zero, -2), centred(b, b_zero, -1));
}

Value real_of(OnnxNode& node, size_t i, int64_t axis, int rank) {
  return along_axis(cast(node.input(i), DType::f32), axis, rank);
}

Value requantized(OnnxNode& node, Value sums, Value scale) {
  return quantized(cast(sums, DType::f32) * (scale / real_of(node, 6, 0, 0)),
                   reshape(node.input(7), {}), node.input(7).dtype());
}

Value import_qlinear_matmul(OnnxNode& node) {
  const Value sums = integer_product(node.input(0), node.input(2), node.input(3), node.input(5));
  return requantized(node, sums,
                     real_of(node, 1, -2, sums.rank()) * real_of(node, 4, -1, sums.rank()));
}

Value import_qlinear_conv(OnnxNode& node) {
  const Value sums = conv_of(node, centred(node.input(0), node.input(2), 1),
                             centred(node.input(3), node.input(5), 0), node.optional_input(8));
  return requantized(node, sums,
                     real_of(node, 1, 1, sums.rank()) * real_of(node, 4, 1, sums.rank()));
}

Value import_conv_integer(OnnxNode& node) {
  return conv_of(node, centred(node.input(0), node.optional_input(2), 1),
                 centred(node.input(1), node.optional_input(3), 0), std::nullopt);
}

Value plus_bias(Value y, const std::optional<Value>& bias) { return bias ? y + *bias : y; }

Value import_dynamic_quantize_matmul(OnnxNode& node) {
  const std::vector<Value> a = quantized_by_range(node.input(0));
  const Value sums = integer_product(a[0], a[2], node.input(1), node.optional_input(3));
  return plus_bias(cast(sums, DType::f32) * (a[1] * real_of(node, 2, -1, sums.rank())),
                   node.optional_input(4));
}

Value import_matmul_integer_to_float(OnnxNode& node) {
  const Value sums =
      integer_product(node.input(0), node.optional_input(4), node.input(1), node.optional_input(5));
  const Value y = cast(sums, DType::f32) *
                  (real_of(node, 2, -2, sums.rank()) * real_of(node, 3, -1, sums.rank()));
  return plus_bias(cast(y, node.input(2).dtype()), node.optional_input(6));
}

/// The first `count` fields of each of some rows of bytes, the low ones first, as f32.
Value unpacked(Value bytes, const Dim& rows, int64_t bits, const Dim& count) {
  if (bytes.dtype() != DType::u8) fail("packed integers must be u8, not {}", bytes.type());
  const Value shifts = cast(iota(bytes.graph(), 8 / bits) * bits, DType::i32);
  const Value fields =
      bit_and(shift_right(widened(reshape(bytes, {rows, -1, 1})), shifts), (1 << bits) - 1);
  return with_shape(slice(flatten(cast(fields, DType::f32), 1), 1, 0, count), {rows, count},
                    "the shape of the unpacked integers");
}

Value import_matmul_nbits(OnnxNode& node) {
  node.ignore("accuracy_level");  // It permits rounding the activations, and demands nothing.
  const auto k = node.required<int64_t>("K"), n = node.required<int64_t>("N"),
             block = node.required<int64_t>("block_size");
  const int64_t bits = node.integer("bits", 4);
  if ((bits != 2 && bits != 4 && bits != 8) || block < 1 || node.flag("weight_prepacked") ||
      node.optional_input(4))
    fail("only blocks of 2, 4 or 8 bits are supported, in their plain layout and order");
  const Dim blocks = ceil_div(k, block);
  const auto by_block = [&](Value x) { return reshape(cast(x, DType::f32), {n, blocks, 1}); };
  Value weights = reshape(unpacked(node.input(1), n, bits, blocks * block), {n, blocks, block});
  const std::optional<Value> zeros = node.optional_input(3);
  weights = !zeros
                ? weights - (1 << (bits - 1))
                : weights - by_block(is_float(zeros->dtype()) ? *zeros
                                                              : unpacked(*zeros, n, bits, blocks));
  weights =
      slice(flatten(cast(weights * by_block(node.input(2)), node.input(0).dtype()), 1), 1, 0, k);
  return plus_bias(matmul(node.input(0), transpose(weights)), node.optional_input(5));
}

}  // namespace

OnnxOperators quantization_operators() {
  using N = OnnxNode&;
  return {
      {"ConvInteger", import_conv_integer},
      {"DequantizeLinear", import_dequantize},
      {"DynamicQuantizeLinear", [](N n) { return quantized_by_range(n.input(0)); }},
      {"MatMulInteger",
       [](N n) {
         return integer_product(n.input(0), n.optional_input(2), n.input(1), n.optional_input(3));
       }},
      {"QLinearConv", import_qlinear_conv},
      {"QLinearMatMul", import_qlinear_matmul},
      {"QuantizeLinear", import_quantize},
      {"com.microsoft.DequantizeLinear", import_dequantize},
      {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_quantize_matmul},
      {"com.microsoft.MatMulIntegerToFloat", import_matmul_integer_to_float},
      {"com.microsoft.MatMulNBits", import_matmul_nbits},
      {"com.microsoft.QuantizeLinear", import_quantize},
  };
}

}  // namespace ingot
