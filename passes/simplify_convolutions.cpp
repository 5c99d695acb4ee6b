#include <cmath>

#include "ops/ops.h"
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

/// `x * scale + shift`, with numbers for each channel.
struct ChannelAffine {
  Value x;
  std::vector<double> scale, shift;
};

/// The node as such a function of a value that only it reads.
std::optional<ChannelAffine> as_channel_affine(Value node) {
  const auto* op = node.as<Elementwise>();
  if (!op || node.dtype() != DType::f32 || node.operands().size() != 2 || node.rank() == 0 ||
      !node.size(-1).is_static())
    return std::nullopt;
  const int side = node.operand(0).constant() ? 1 : 0;
  const Value x = node.operand(side);
  const Tensor* constant = node.operand(1 - side).constant();
  if (!constant || !x.has_one_user() || x.shape() != node.shape() ||
      (constant->size() != 1 && constant->size() != constant->shape().back()))
    return std::nullopt;

  const int64_t channels = node.size(-1).value();
  const auto numbers =
      constant->reshaped({constant->size()}).broadcast_to({channels}).to_vector<double>();
  ChannelAffine affine{x, std::vector(channels, 1.0), std::vector(channels, 0.0)};
  for (int64_t c = 0; c < channels; ++c) {
    if (!std::isfinite(numbers[c])) return std::nullopt;
    if (op->program.is_call(Fn::add))
      affine.shift[c] = numbers[c];
    else if (op->program.is_call(Fn::sub) && side == 0)
      affine.shift[c] = -numbers[c];
    else if (op->program.is_call(Fn::mul))
      affine.scale[c] = numbers[c];
    else if (op->program.is_call(Fn::div) && side == 0)
      affine.scale[c] = 1 / numbers[c];
    else
      return std::nullopt;
  }
  return affine;
}

/// Nothing if a product leaves the normal range of f32, which would change what becomes of an
/// infinite input.
std::optional<Tensor> scaled_weights(const Tensor& weights, const std::vector<double>& scale) {
  Tensor scaled(DType::f32, weights.shape());
  const std::span<const float> from = weights.values<float>();
  const std::span<float> to = scaled.values<float>();
  for (size_t channel = 0, i = 0; channel < scale.size(); ++channel) {
    for (const size_t end = i + from.size() / scale.size(); i < end; ++i) {
      const double exact = from[i] * scale[channel];
      to[i] = static_cast<float>(exact);
      if (exact != 0 && !std::isnormal(to[i])) return std::nullopt;
    }
  }
  return scaled;
}

/// Leaves a convolution and one addition. 16-bit weights are not rounded a second time: their
/// scale stays in the epilogue.
std::optional<Value> fold_affine(Value node) {
  const auto bare_conv = [](Value x) {
    return x.as<Conv>() && x.op().epilogue()->empty() && x.operand(1).constant();
  };
  std::optional<ChannelAffine> affine = as_channel_affine(node);
  if (!affine) return std::nullopt;
  if (!bare_conv(affine->x)) {
    const std::optional<ChannelAffine> inner = as_channel_affine(affine->x);
    if (!inner || !bare_conv(inner->x)) return std::nullopt;
    for (size_t c = 0; c < affine->scale.size(); ++c) {
      affine->shift[c] += inner->shift[c] * affine->scale[c];
      affine->scale[c] *= inner->scale[c];
    }
    affine->x = inner->x;
  }
  Graph& graph = node.graph();
  const Tensor shift = Tensor::of({std::ssize(affine->shift)}, affine->shift).cast(DType::f32);
  const std::span<const float> shifts = shift.values<float>();
  if (!std::ranges::all_of(shifts, [](float x) { return std::isfinite(x); })) return std::nullopt;

  Value y = affine->x;
  if (std::ranges::count(affine->scale, 1) != std::ssize(affine->scale)) {
    const std::optional<Tensor> weights = scaled_weights(*y.operand(1).constant(), affine->scale);
    if (!weights) return std::nullopt;
    y = graph.add(y.op(), {y.operand(0), graph.constant(*weights)});
  } else if (y == node.operand(0) || y == node.operand(1)) {
    return std::nullopt;
  }
  return std::ranges::count(shifts, 0) == shift.size() ? y : y + graph.constant(shift);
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
  for (const auto rule : {fold_pad, fold_affine, conv_as_product, pool_as_reduction})
    rewrite_once(graph, rule);
}

}  // namespace ingot
