#include <unordered_set>

#include "ops/group_norm.h"
#include "ops/ops.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// Whether images [batch, channels, ...] come from channels-last ones, by ops that suit any layout.
bool lie_channels_last(Value images) {
  std::unordered_set<int> seen;
  for (std::vector pending{images}; !pending.empty();) {
    const Value x = pending.back();
    pending.pop_back();
    if (x.rank() < 3 || !seen.insert(x.id()).second) continue;
    if (const auto* op = x.as<Transpose>(); op && op->order[1] == x.rank() - 1) return true;
    for (const Value operand : x.operands()) {
      const bool keeps_axes = x.as<Concat>() || x.as<Slice>() || x.as<Padding>() ||
                              x.as<Gather>() ||
                              (x.as<Elementwise>() && operand.shape() == x.shape());
      const bool keeps_channels = (x.as<Reshape>() || x.as<Broadcast>()) && operand.rank() > 1 &&
                                  operand.size(0) == x.size(0) && operand.size(1) == x.size(1);
      if ((keeps_axes && operand.rank() == x.rank()) || keeps_channels) pending.push_back(operand);
    }
  }
  return false;
}

/// A reshape of images to [batch, groups, rest], a layer norm, perhaps a cast, and a reshape.
std::optional<Value> as_group_norm(Value node) {
  if (!node.as<Reshape>()) return std::nullopt;
  Value norm = node.operand(0);
  if (const auto* op = norm.as<Elementwise>();
      op && op->program.is_cast() && norm.has_one_user() && norm.operand(0).shape() == norm.shape())
    norm = norm.operand(0);
  const auto* op = norm.as<Norm>();
  if (!op || op->kind != Norm::Kind::layer || norm.rank() != 3 || !norm.has_one_user() ||
      norm.operands().size() != 1 || !norm.size(1).is_static() || !norm.operand(0).as<Reshape>())
    return std::nullopt;
  const Value x = norm.operand(0).operand(0);
  if (!lie_channels_last(x) || x.size(0) != norm.size(0)) return std::nullopt;

  const GroupNorm grouped{norm.size(1).value(), op->epsilon, op->epilogue};
  const Value images = to_channels_last(x);
  if (!grouped.validate(std::vector{images.type()})) return std::nullopt;
  const Value result = cast(node.graph().add(grouped, {images}), node.dtype());
  return reshape(to_channels_first(result), node.shape());
}

}  // namespace

void recover_group_norms(Graph& graph) { rewrite_once(graph, as_group_norm); }

}  // namespace ingot
