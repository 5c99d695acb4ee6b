#include "ops/patches.h"

#include "ops/flow.h"

namespace ingot {

Value patches(Value x, const Window& window, const Argument& fill) {
  Graph& graph = x.graph();
  const int rank = window.rank();
  const Shape images =
      joined(joined({x.size(0)}, dims_between(x.shape(), 2, x.rank())), {x.size(1)});
  graph.require(window.validate(images));
  const Shape outputs = window.output_sizes(images);
  Shape before{0, 0}, after{0, 0};
  for (const WindowAxis& axis : window.axes) {
    before.push_back(axis.pad_before);
    after.push_back(axis.pad_after + (window.ceil_mode ? axis.stride - 1 : 0));
  }
  x = pad(x, before, after, Pad::Mode::constant, fill);
  Axes order = axis_range(0, 2 + 2 * rank);
  for (int i = rank - 1; i >= 0; --i) {
    const WindowAxis& axis = window.axes[i];
    x = gather(x,
               unsqueeze(iota(graph, axis.taps), 1) * axis.dilation +
                   iota(graph, outputs[i]) * axis.stride,
               2 + i);
    order[2 + i] = 2 + 2 * i;
    order[2 + rank + i] = 3 + 2 * i;
  }
  return flatten(permute(x, order), 2, 1 + rank);
}

Value conv_of_patches(Value x, Value weight, const Window& window, int64_t groups) {
  const Dim &outputs = weight.size(0),
            terms = element_count(dims_between(weight.shape(), 1, weight.rank()));
  if (groups < 1 || !exact_div(outputs, groups))
    fail("{} output channels do not make {} equal groups", outputs, groups);
  Shape wanted = x.shape();
  wanted[1] = weight.size(1) * groups;
  const Value read = patches(with_shape(x, wanted, "the shape of the input"), window);
  const Shape pixels = dims_between(read.shape(), 3, read.rank());
  const Value sums = matmul(reshape(weight, {groups, floor_div(outputs, groups), terms}),
                            reshape(read, {x.size(0), groups, terms, element_count(pixels)}));
  return reshape(sums, joined({x.size(0), outputs}, pixels));
}

}  // namespace ingot
