// A transposed convolution is a plain one with an output channel for each phase of the stride,
// whose phases are then put side by side.
#include "ops/slice.h"
#include "ops/window.h"

namespace ingot {
namespace {

constexpr int64_t longest_span = 1 << 20;

/// From [inputs, outputs of a group, taps...] to [(group, phases..., output), inputs of a group,
/// taps...].
Value weights_by_phase(Value weight, const Window& window, int64_t groups) {
  const int rank = window.rank();
  const auto padded = [](Value x, int axis, const Dim& size) {
    Shape after(x.rank(), 0);
    after[axis] = size - x.size(axis);
    return pad(x, Shape(x.rank(), 0), after);
  };
  const Dim inputs = floor_div(weight.size(0), groups);
  Shape split{groups, inputs, weight.size(1)}, taps;
  Axes phases{0}, rest{2, 1};
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    if (axis.dilation > 1)
      weight = flatten(padded(unsqueeze(weight, 3 + i), 3 + i, axis.dilation), 2 + i, 3 + i);
    taps.push_back(ceil_div(axis.span(), axis.stride));
    weight = padded(weight, 2 + i, taps.back() * axis.stride);
    split.insert(split.end(), {taps.back(), axis.stride});
    rest.push_back(3 + 2 * i);
    phases.push_back(4 + 2 * i);
  }
  weight = reshape(weight, split);
  for (int i = 0; i < rank; ++i) weight = slice(weight, 3 + 2 * i, -1, -max_size, -1);
  phases.insert(phases.end(), rest.begin(), rest.end());
  return reshape(permute(weight, phases), joined({-1, inputs}, taps));
}

}  // namespace

Value conv_transpose(Value x, Value weight, std::optional<Value> bias, const ConvOptions& options,
                     const Extents& output_padding) {
  if (weight.rank() != x.rank() || x.rank() < 3 || !is_static(weight.shape()))
    fail("the weight needs a static shape with as many axes as the input {}, but is {}", x.shape(),
         weight.shape());
  const int rank = x.rank() - 2;
  const int64_t groups = options.groups;
  if (groups < 1 || weight.size(0).value() % groups != 0)
    fail("{} input channels do not make {} equal groups", weight.size(0), groups);
  if (output_padding.size() > 1 && std::ssize(output_padding) != rank)
    fail("the output padding {} does not suit {} axes", output_padding, rank);
  const Window window = Window::of(rank, evaluate(dims_between(weight.shape(), 2, x.rank()), {}),
                                   options.stride, options.dilation, options.padding);

  Shape padding(size_t{2} * rank), starts, sizes, phases;
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    if (axis.taps < 1 || axis.stride < 1 || axis.dilation < 1 ||
        !provably_le(axis.span() + axis.stride, longest_span))
      fail("a kernel of {} with a stride of {} and a dilation of {} is not supported", axis.taps,
           axis.stride, axis.dilation);
    const int64_t extra =
        output_padding.empty() ? 0 : output_padding[std::min<size_t>(i, output_padding.size() - 1)];
    sizes.push_back((x.size(2 + i) - 1) * axis.stride + axis.span() + extra - axis.pad_before -
                    axis.pad_after);
    // The convolution's positions that the output needs, counted from its first with any input.
    const Dim reach = ceil_div(axis.span(), axis.stride) - 1,
              first = min(floor_div(axis.pad_before, axis.stride), reach);
    padding[i] = reach - first;
    padding[rank + i] =
        max(ceil_div(axis.pad_before + sizes.back(), axis.stride) - x.size(2 + i), 0);
    starts.push_back(axis.pad_before - first * axis.stride);
    phases.emplace_back(axis.stride);
  }
  const Dim& group_outputs = weight.size(1);
  if (bias) {
    if (bias->shape() != Shape{groups * group_outputs})
      fail("the bias must be [{}], not {}", groups * group_outputs, bias->shape());
    bias = flatten(broadcast_to(reshape(*bias, {groups, 1, group_outputs}),
                                {groups, element_count(phases), group_outputs}));
  }
  const Value all = to_channels_last(conv(x, weights_by_phase(weight, window, groups), bias,
                                          {.padding = padding, .groups = groups}));

  Axes order{0};
  Shape merged{all.size(0)};
  for (int i = 0; i < rank; ++i) {
    order.insert(order.end(), {1 + i, 2 + rank + i});
    merged.push_back(all.size(1 + i) * phases[i]);
  }
  order.insert(order.end(), {1 + rank, 2 + 2 * rank});
  const Shape split = joined(joined(dims_between(all.shape(), 0, rank + 1), {groups}),
                             joined(phases, {group_outputs}));
  Value y = reshape(permute(reshape(all, split), order), joined(merged, {groups * group_outputs}));
  for (int i = 0; i < rank; ++i) {
    if (y.size(1 + i) != sizes[i]) y = y.graph().add(Slice{1 + i, starts[i], sizes[i]}, {y});
  }
  return to_channels_first(y);
}

}  // namespace ingot
