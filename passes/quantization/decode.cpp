#include "passes/quantization/decode.h"

#include <algorithm>
#include <cmath>

#include "ops/coded_gemm.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/quantization/narrowing.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

Recipe plus(const Recipe& x, int number, DType dtype) {
  return Recipe::call(Fn::add,
                      {x.cast(DType::f32), Tensor::of<float>({}, {static_cast<float>(number)})})
      .cast(dtype);
}

/// The one number that all are, if they are.
std::optional<double> common_value(const Recipe& x) {
  const std::vector<double> all = x.evaluate().to_vector<double>();
  if (std::ranges::count(all, all.front()) != std::ssize(all)) return std::nullopt;
  return all.front();
}

void fix_sources(const Recipe& x, Graph& graph) {
  for (const std::string& name : x.names()) graph.fix_weight(name);
}

}  // namespace

CodedWeight with_unsigned_codes(const CodedWeight& weights) {
  if (weights.codes.dtype() != DType::i8) return weights;
  const int shift = middle_code(weights.encoding.bits);
  return {weights.encoding, plus(weights.codes, shift, DType::u8), weights.scales,
          plus(weights.zeros, shift, DType::f32)};
}

bool has_whole_zeros(const CodedWeight& weights) {
  return std::ranges::all_of(weights.zeros.evaluate().to_vector<double>(),
                             [](double x) { return x == std::floor(x); });
}

bool is_by_column(const CodedWeight& weights) {
  return weights.scales.shape()[0] == 1 && weights.scales.shape()[1] > 1 &&
         weights.encoding.block[1] == 1;
}

bool claim_zeros(const CodedWeight& weights, double zero, Graph& graph) {
  if (common_value(weights.zeros) != zero) return false;
  fix_sources(weights.zeros, graph);
  return true;
}

Value decoded_rows(const CodedWeight& given, Graph& graph, DType dtype,
                   const std::optional<Value>& indices) {
  const CodedWeight weights = with_unsigned_codes(given).spread_along(0);
  const int64_t count = weights.shape()[0], width = weights.shape()[1],
                blocks = weights.scales.shape()[1],
                block = std::min(weights.encoding.block[1], width);
  const Shape rows = indices ? indices->shape() : Shape{count};
  const auto read = [&](const Recipe& matrix, const Shape& inner) {
    const Value table = add_constant(graph, matrix);
    return reshape(indices ? gather(table, *indices) : table, joined(rows, inner));
  };
  const auto parameter = [&](const Recipe& matrix) {
    if (const auto common = common_value(matrix); common && !is_replaceable(matrix, graph))
      return graph.constant(Tensor::of<float>({}, {static_cast<float>(*common)}));
    return as_real(is_by_column(given)
                       ? add_constant(graph, matrix.viewed({blocks, 1, 1}, {1, 1, 1}))
                       : read(matrix, {blocks, 1, 1}));
  };
  const Recipe padded = weights.codes.padded(1, blocks * block);
  Value codes;
  if (weights.encoding.bits == 4 && block % 2 == 0) {
    // A byte holds a code of each half of its block, so that neighbours shift alike.
    const Recipe bytes =
        padded.reshaped({count * blocks, 2, block / 2}).transposed({0, 2, 1}).packed(4);
    const Value both =
        widened(read(bytes.reshaped({count, blocks * block / 2}), {blocks, 1, block / 2}));
    codes = bit_and(shift_right(both, graph.constant(Tensor::of<int32_t>({2, 1}, {0, 4}))), 15);
  } else {
    codes = read(padded, {blocks, 1, block});
  }
  const Value numbers = (as_real(codes) - parameter(weights.zeros)) * parameter(weights.scales);
  return slice(reshape(cast(numbers, dtype), joined(rows, {blocks * block})), -1, 0, width);
}

void decode_remaining_weights(Graph& graph) {
  const bool has_any = rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    if (!node.as<Dequantize>()) return std::nullopt;
    return decoded_rows(as_coded_weight(node).value(), graph, node.dtype());
  });
  if (has_any) fuse_elementwise(graph);
}

}  // namespace ingot
