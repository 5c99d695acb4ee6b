#include <cmath>

#include "ops/ops.h"
#include "passes/channel_affine.h"
#include "passes/layouts.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// If `images` pads only spatial axes with zeros, hands that to the window and skips it.
bool absorb_zero_pad(Window& window, Value& images) {
  // A model's input is padded in front of its transpose.
  const auto* transpose = images.as<Transpose>();
  const Value padded = transpose ? images.operand(0) : images;
  if (!pads_with_zeros(padded)) return false;
  const Axes order = transpose ? transpose->order : axis_range(0, images.rank());
  const Shape before = dims_at(padded.as<Padding>()->before, order),
              after = dims_at(padded.as<Padding>()->after, order);
  if (before.front() != 0 || after.front() != 0 || before.back() != 0 || after.back() != 0)
    return false;
  for (int i = 0; i < window.rank(); ++i) {
    window.axes[i].pad_before += before[i + 1];
    window.axes[i].pad_after += after[i + 1];
  }
  images = permute(padded.operand(0), order);
  return true;
}

bool is_padded(const Window& window) {
  return std::ranges::any_of(window.axes, &WindowAxis::is_padded);
}

std::optional<Value> fold_pad(Value node) {
  if (!slides_a_window(node)) return std::nullopt;
  std::vector<Value> operands = node.operands();
  if (const auto* conv = node.as<Conv>()) {
    Conv op = *conv;
    if (absorb_zero_pad(op.window, operands[0])) return node.graph().add(op, operands);
    return std::nullopt;
  }
  Pool op = *node.as<Pool>();
  const bool counts_all_taps = op.kind == Pool::Kind::padded_average ||
                               (op.kind == Pool::Kind::average && !is_padded(op.window));
  if (!counts_all_taps || op.window.ceil_mode || !absorb_zero_pad(op.window, operands[0]))
    return std::nullopt;
  op.kind = Pool::Kind::padded_average;
  return node.graph().add(op, operands);
}

/// A convolution whose windows do not overlap multiplies a matrix that is only a rearrangement
/// of the images.
std::optional<Value> conv_as_product(Value node) {
  const auto* op = node.as<Conv>();
  if (!op || op->groups != 1 || !op->epilogue.empty() || is_padded(op->window)) return std::nullopt;
  const int rank = op->window.rank();
  Value x = node.operand(0), weights = node.operand(1);
  // Each spatial axis is split into windows and their taps.
  Shape split{x.size(0)};
  Axes windows{0}, terms;
  for (int i = 1; const WindowAxis& axis : op->window.axes) {
    const Dim& outputs = node.shape()[i];
    if (axis.taps > 1 && outputs != 1 && axis.stride != axis.taps * axis.dilation)
      return std::nullopt;
    const Dim count = outputs * axis.taps;
    if (count != x.size(i))
      x = x.graph().add(Slice{i, 0, count, axis.taps > 1 ? axis.dilation : axis.stride}, {x});
    split.insert(split.end(), {outputs, axis.taps});
    windows.push_back(2 * i - 1);
    terms.push_back(2 * i++);
  }
  const Dim depth = element_count(dims_between(weights.shape(), 1, rank + 2));
  if (element_count(op->window.taps()) > 1) {
    // The terms follow the order of memory, so that the copy moves long runs.
    const bool is_planar = node.operand(0).as<Transpose>() != nullptr;
    terms.insert(is_planar ? terms.begin() : terms.end(), 2 * rank + 1);
    if (is_planar) weights = to_channels_first(weights);
    windows.insert(windows.end(), terms.begin(), terms.end());
    x = reshape(permute(reshape(x, joined(split, {x.size(-1)})), windows),
                joined(dims_between(node.shape(), 0, rank + 1), {depth}));
  }
  return gemm(x, reshape(weights, {weights.size(0), depth}), Layout::rcr);
}

/// A reduction shares one long window among threads, and sums it in blocks.
std::optional<Value> pool_as_reduction(Value node) {
  const auto* op = node.as<Pool>();
  if (!op || !op->epilogue.empty() || is_padded(op->window)) return std::nullopt;
  const Value x = node.operand(0);
  std::vector<int64_t> axes;
  for (const WindowAxis& axis : op->window.axes) {
    axes.push_back(std::ssize(axes) + 1);
    if (x.size(axes.back()) != axis.taps || axis.span() != axis.taps) return std::nullopt;
  }
  return op->kind == Pool::Kind::max ? amax(x, axes, true) : mean(x, axes, true);
}

}  // namespace

void simplify_convolutions(Graph& graph) {
  if (std::ranges::none_of(graph.nodes(), slides_a_window)) return;
  for (const auto rule : {fold_pad, fold_channel_affine, conv_as_product, pool_as_reduction})
    rewrite_once(graph, rule);
}

}  // namespace ingot
