// Operators that pick elements by their values.
#include "frontends/onnx/operators.h"
#include "ops/elementwise.h"
#include "ops/positions.h"

namespace ingot {
namespace {

std::vector<Value> import_top_k(OnnxNode& node) {
  node.ignore("sorted");
  const Dim k = node.opset() < 10 ? node.required<int64_t>("k") : node.size_of(node.list(1));
  const auto [values, indices] =
      top_k(node.input(0), k, node.integer("axis", -1), node.flag("largest", true));
  return {values, indices};
}

Value import_non_zero(OnnxNode& node) {
  const Value x = node.input(0), positions = true_positions(x);
  if (x.rank() == 0) return filled(node.graph(), {0, positions.size(0)}, DType::i64);
  return stack(coordinates_of(positions, x.shape()), 0);
}

Value import_compress(OnnxNode& node) {
  const std::optional<int64_t> axis = node.attribute<int64_t>("axis");
  return gather(axis ? node.input(0) : flatten(node.input(0)), true_positions(node.input(1)),
                axis.value_or(0));
}

Value import_non_max_suppression(OnnxNode& node) {
  Value boxes = node.input(0);
  if (node.flag("center_point_box")) {
    const Value centres = slice(boxes, -1, 0, 2), halves = slice(boxes, -1, 2, 4) / 2;
    boxes = concat({centres - halves, centres + halves}, -1);
  }
  const std::optional<Value> most = node.optional_input(2), overlap = node.optional_input(3),
                             score = node.optional_input(4);
  return non_max_suppression(
      boxes, node.input(1), most ? node.size_of(clamp(*most, 0, max_size)) : 0,
      overlap ? Argument(*overlap) : 0.0, score ? std::optional<Argument>(*score) : std::nullopt);
}

Value import_hardmax(OnnxNode& node) {
  // Before opset 13, all the axes from `axis` on count as one.
  const Value given = node.input(0),
              x = node.opset() < 13 ? flatten(given, node.integer("axis", 1)) : given;
  const int axis = normalize_axis(node.opset() < 13 ? -1 : node.integer("axis", -1), x.rank());
  return reshape(
      cast(equal(argmax(x, axis, true), positions_along(node.graph(), x.shape(), axis)), x.dtype()),
      given.shape());
}

}  // namespace

OnnxOperators selection_operators() {
  return {
      {"Compress", import_compress},
      {"Hardmax", import_hardmax},
      {"NonMaxSuppression", import_non_max_suppression},
      {"NonZero", import_non_zero},
      {"TopK", import_top_k},
  };
}

}  // namespace ingot
