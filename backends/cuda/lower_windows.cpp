// Convolution and pooling.
#include <ranges>

#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

/// Declares `window`; see kernels/window.cuh.
void declare_window(const SlidingWindow& window, KernelWriter& writer) {
  std::string axes;
  bool is_small = true;
  for (const SlidingAxis& axis : window.axes) {
    const Dim reach = (axis.outputs - 1) * axis.stride + axis.span();
    const bool may_overhang = axis.pad_before != 0 || !provably_le(reach, axis.inputs);
    axes += fmt::format(
        ",\n      {{{}, {}, {}, {}, {}}}",
        writer.sizes({axis.inputs, axis.outputs, axis.pitch, axis.pad_before, axis.pad_after}),
        axis.taps, axis.stride, axis.dilation, may_overhang);
    is_small &= provably_le(reach + axis.inputs + axis.pad_before, INT32_MAX);
  }
  writer.declare("window", fmt::format("sliding_window<{}>({}{})", is_small ? "int" : "Index",
                                       writer.input("x", window.input), axes));
}

/// The weights as (input, tap, output). Constants are stored that way, to be read in vectors.
Access weights_by_output(const ConvTask& task, Plan& plan) {
  Access weights = task.weights;
  std::swap(weights.batches, weights.columns);
  const int64_t taps = task.window.taps(), outputs = task.output_channels();
  const auto constant = plan.read_constant(weights, {task.group_inputs, taps, outputs});
  if (!constant) return weights;
  return {plan.add_constant(*constant), weights.dtype,   0, {{{task.group_inputs, taps * outputs}}},
          {{{taps, outputs}}},          {{{outputs, 1}}}};
}

/// A thread has enough loads in flight for one vector.
Launch window_sweep(const SlidingWindow& window, const Dim& channels, const Sink& sink,
                    std::string call) {
  rt::SweepConfig config = choose_sweep(channels, {window.input, sink.output});
  config.unroll = 1;
  return sweep("direct_window.cuh", config, window.output_pixels(), channels, std::move(call));
}

/// The launch that copies the task's images to dense ones of whole vectors, and the window on
/// those.
std::pair<Launch, SlidingWindow> pad_channels(const ConvTask& task, KernelWriter& writer) {
  Access images = task.window.input;
  images.rows.axes.insert(images.rows.axes.begin(), {task.window.batch, images.batches.stride()});
  images.rows = map_over(images.rows.axes);
  images.batches = {};
  const int64_t channels = in_whole_vectors(task.group_inputs);
  SlidingWindow window = as_dense_copy(task.window, channels, task.weights.dtype);
  const auto& [z, y, x] = window.axes;
  const Dim pixels = window.batch * z.inputs * y.inputs * x.inputs;
  window.input.buffer = writer.plan().add_workspace(window.input.dtype, pixels * channels);
  writer.input("ragged", images);
  writer.output("padded", window.input);
  const std::string table = task.table ? ", " + writer.input("table", *task.table) : "";
  return {sweep("direct_window.cuh",
                task.table ? choose_sweep(channels, {window.input})
                           : choose_sweep(channels, {images, window.input}),
                pixels, channels,
                fmt::format("pad_channels<config>({}, ragged, padded{})",
                            writer.sizes({pixels, task.group_inputs, channels}), table)),
          window};
}

LoweredTask lower_patches(const ConvTask& task, const ProductProblem& problem, KernelWriter& writer,
                          const DeviceProfile& profile) {
  const bool is_ragged = problem.ragged_channels != 0;
  const int64_t channels = is_ragged ? problem.padded_channels() : task.group_inputs;
  SlidingWindow window = task.window;
  std::optional<Launch> first;
  if (is_ragged || task.table) std::tie(first, window) = pad_channels(task, writer);
  declare_window(window, writer);
  writer.declare("a", fmt::format("patches<{}, {}>(window)",
                                  may_have_vectors(channels, window.input), channels));
  LoweredTask lowered = lower_product(problem, writer, profile);
  if (!first) return lowered;
  for (Alternative& alternative : lowered.alternatives)
    alternative.launches.insert(alternative.launches.begin(), *first);
  lowered.main_launch = 1;
  return lowered;
}

std::string_view kernel_kind(Pool::Kind kind) {
  if (kind == Pool::Kind::max) return "max";
  return kind == Pool::Kind::average ? "average" : "padded_average";
}

}  // namespace

LoweredTask lower(const ConvTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  if (const std::optional<ProductProblem> problem = as_problem(task, writer.plan(), profile)) {
    if (problem->has_patches) return lower_patches(task, *problem, writer, profile);
    writer.input("a", problem->a);
    return lower_product(*problem, writer, profile);
  }
  declare_window(task.window, writer);
  writer.input("w", weights_by_output(task, writer.plan()));
  writer.sink(task.sink);
  return one_launch(window_sweep(
      task.window, task.output_channels(), task.sink,
      fmt::format("direct_conv<config, {}, {}>({}, window, w, sink)", task.group_inputs,
                  task.group_outputs,
                  writer.sizes({task.window.output_pixels(), task.output_channels()}))));
}

LoweredTask lower(const PoolTask& task, KernelWriter& writer, const DeviceProfile& /*profile*/) {
  declare_window(task.window, writer);
  writer.sink(task.sink);
  return one_launch(window_sweep(
      task.window, task.channels, task.sink,
      fmt::format("pool<config, PoolKind::{}>({}, window, sink)", kernel_kind(task.kind),
                  writer.sizes({task.window.output_pixels(), task.channels}))));
}

}  // namespace ingot::cuda
