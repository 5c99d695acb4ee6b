// The operators whose weights are fields of a few bits, with a scale for each block.
#include "frontends/onnx/folding.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/quantization.h"
#include "ops/coded_gemm.h"
#include "ops/constants.h"
#include "ops/elementwise.h"
#include "ops/flow.h"

namespace ingot {
namespace {

/// The first `count` fields of each of some rows of bytes, the low ones first.
Value unpacked(Value bytes, const Dim& rows, int64_t bits, int64_t count) {
  if (bytes.dtype() != DType::u8) fail("packed integers must be u8, not {}", bytes.type());
  const Value matrix = reshape(bytes, {rows, -1});
  Value fields;
  if (bytes.is_constant()) {  // As a recipe, they are never held whole.
    const Recipe rows_of_bytes = recipe_of(bytes).reshaped(evaluate(matrix.shape(), {}));
    fields = add_constant(bytes.graph(), rows_of_bytes.unpacked(static_cast<int>(bits)));
  } else {
    const Value shifts = cast(iota(bytes.graph(), 8 / bits) * bits, DType::i32);
    const Value each = bit_and(shift_right(widened(unsqueeze(matrix, 2)), shifts), (1 << bits) - 1);
    fields = flatten(cast(each, DType::u8), 1);
  }
  return with_shape(slice(fields, 1, 0, count), {rows, count},
                    "the shape of the unpacked integers");
}

/// [rows, width], from the inputs at these places.
struct BlockWeights {
  size_t codes, scales, zeros;
  int64_t rows, width, block;

  Value read(OnnxNode& node, DType dtype, bool rounds_activations) const {
    const int64_t bits = node.integer("bits", 4);
    if ((bits != 2 && bits != 4 && bits != 8) || block < 1 || rows < 1 || width < 1)
      fail("only blocks of 2, 4 or 8 bits are supported");
    const int64_t blocks = ceil_div(width, block).value();
    const Tensor middle =
        Tensor::of<float>({}, {static_cast<float>(middle_code(static_cast<int>(bits)))});
    const std::optional<Value> given = node.optional_input(zeros);
    const Value shift =
        !given ? add_constant(node.graph(), Recipe(middle).broadcast_to({rows, blocks}))
        : is_float(given->dtype()) ? reshape(*given, {rows, blocks})
                                   : unpacked(*given, rows, bits, blocks);
    return node.graph().add(Dequantize{{bits == 8 ? 8 : 4, {1, block}, rounds_activations}, dtype},
                            {unpacked(node.input(codes), rows, bits, width),
                             reshape(node.input(scales), {rows, blocks}), shift});
  }
};

Value import_matmul_nbits(OnnxNode& node) {
  constexpr int64_t int8_accuracy = 4;
  if (node.flag("weight_prepacked") || node.optional_input(4))
    fail("only weights in their plain layout and order are supported");
  const BlockWeights weights{1,
                             2,
                             3,
                             node.required<int64_t>("N"),
                             node.required<int64_t>("K"),
                             node.required<int64_t>("block_size")};
  const Value x = node.input(0);
  const Value y = matmul(
      x,
      transpose(weights.read(node, x.dtype(), node.integer("accuracy_level", 0) == int8_accuracy)));
  const std::optional<Value> bias = node.optional_input(5);
  return bias ? y + *bias : y;
}

Value import_gather_block_quantized(OnnxNode& node) {
  const Value data = node.input(0), scales = node.input(2);
  const int64_t block = node.integer("block_size", 128), bits = node.integer("bits", 4);
  const int axis = normalize_axis(node.integer("quantize_axis", 1), data.rank());
  const int64_t gather_axis = node.integer("gather_axis", 0);
  if (data.dtype() != DType::u8 || node.folding().packed.contains(data.id())) {
    return gather(
        dequantized(node, data, scales, node.optional_input(3), axis, block, scales.dtype()),
        node.input(1), gather_axis);
  }
  if (axis != data.rank() - 1 || !is_static(data.shape()) || bits < 1)
    fail("fields in bytes must run along the last axis of a static shape");
  Shape shape = data.shape();
  shape.back() *= 8 / bits;
  const BlockWeights weights{
      0, 2, 3, element_count(dims_between(shape, 0, axis)).value(), shape.back().value(), block};
  return gather(reshape(weights.read(node, scales.dtype(), false), shape), node.input(1),
                gather_axis);
}

}  // namespace

OnnxOperators block_operators() {
  return {
      {"com.microsoft.GatherBlockQuantized", import_gather_block_quantized},
      {"com.microsoft.MatMulNBits", import_matmul_nbits},
  };
}

}  // namespace ingot
