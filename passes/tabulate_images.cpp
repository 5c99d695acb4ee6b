#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Those of a network's first layer. Kernels over more channels read them in vectors.
constexpr int64_t most_channels = 4, widest_window = 16;

struct CodedImages {
  Value bytes, table;
};

/// The axis of a reshape's operand that becomes this one of its result.
std::optional<int> axis_before(Value reshaped, int axis) {
  const Value x = reshaped.operand(0);
  const auto inner = [](Value y, int i) {
    return element_count(dims_between(y.shape(), i + 1, y.rank()));
  };
  for (int i = 0; i < x.rank(); ++i) {
    if (x.size(i) == reshaped.size(axis) && inner(x, i) == inner(reshaped, axis)) return i;
  }
  return std::nullopt;
}

/// The program on every byte, if all else that it reads varies only with the channel.
std::optional<CodedImages> tabulated(Value x, const Elementwise& op, std::optional<int> axis) {
  std::vector<Value> operands = x.operands();
  const auto image = std::ranges::find(operands, Type{DType::u8, x.shape()}, &Value::type);
  if (image == operands.end()) return std::nullopt;
  const Value bytes = *image;
  for (Value& operand : operands) {
    const Dim channels = axis ? padded_to_rank(operand.shape(), x.rank())[*axis] : 1;
    if (operand == bytes)
      operand = cast(iota(x.graph(), Conv::table_width), DType::u8);
    else if (element_count(operand.shape()) == channels)
      operand = reshape(operand, {channels, 1});
    else
      return std::nullopt;
  }
  const Shape shape{axis ? x.size(*axis) : 1, Conv::table_width};
  return CodedImages{bytes, x.graph().add(Elementwise{op.program, shape}, operands)};
}

/// `axis` holds the channels, if there are several.
std::optional<CodedImages> as_coded(Value x, std::optional<int> axis) {
  if (!x.has_one_user()) return std::nullopt;
  if (const auto* op = x.as<Elementwise>()) return tabulated(x, *op, axis);
  const auto* transpose = x.as<Transpose>();
  if (!transpose && !x.as<Reshape>()) return std::nullopt;
  if (axis) {
    axis = transpose ? transpose->order[*axis] : axis_before(x, *axis);
    if (!axis) return std::nullopt;
  }
  std::optional<CodedImages> coded = as_coded(x.operand(0), axis);
  if (coded) coded->bytes = x.graph().add(x.op(), {coded->bytes});
  return coded;
}

std::optional<Value> read_through_table(Value node) {
  const auto* op = node.as<Conv>();
  if (!op || op->has_table || op->widens_weights || op->groups != 1 ||
      element_count(op->window.taps()) == 1)
    return std::nullopt;
  const Dim channels = node.operand(1).size(-1);
  const WindowAxis& across = op->window.axes.back();
  if (channels == 0 || channels.value() > most_channels || node.operand(0).size(-1) != channels ||
      std::max(across.taps, across.stride) > widest_window)
    return std::nullopt;
  const std::optional<CodedImages> coded =
      as_coded(node.operand(0), channels == 1 ? std::nullopt : std::optional(node.rank() - 1));
  if (!coded) return std::nullopt;
  std::vector<Value> operands = node.operands();
  operands[0] = coded->bytes;
  operands.insert(operands.begin() + 2, coded->table);
  return node.graph().add(Conv{op->window, 1, true, op->epilogue}, operands);
}

}  // namespace

void tabulate_images(Graph& graph) { rewrite_once(graph, read_through_table); }

}  // namespace ingot
