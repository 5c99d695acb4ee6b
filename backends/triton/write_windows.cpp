// Convolution and pooling. A block has output pixels as its rows, and walks their taps.
#include "backends/triton/blocks.h"
#include "backends/triton/write_kernels.h"

namespace ingot::triton {
namespace {

constexpr std::string_view axis_names = "zyx";

/// Finds the taps of the window of each `pixel`.
class Taps {
 public:
  /// Declares where the windows start.
  Taps(Kernel& out, const SlidingWindow& window) : out_(out), window_(window) {
    Dim period = 1;
    for (int i = max_spatial_rank - 1; i >= 0; period *= window.axes[i--].outputs) {
      const SlidingAxis& axis = window.axes[i];
      if (is_trivial(axis)) continue;
      out.line("{}0 = remainder(pixel // {}, {}) * {} - {}", axis_names[i], out.size(period),
               out.size(axis.outputs), axis.stride, out.size(axis.pad_before));
    }
    out.line("image = pixel // {} * {}", out.size(period), out.size(window.input.batches.stride()));
  }

  /// Declares `at` for the current `tap`.
  Index locate() {
    std::string offset = "image", mask = "has_pixel";
    int64_t period = 1;
    for (int i = max_spatial_rank - 1; i >= 0; period *= window_.axes[i--].taps) {
      const SlidingAxis& axis = window_.axes[i];
      if (is_trivial(axis)) continue;
      const char name = axis_names[i];
      out_.line("{0} = {0}0 + remainder(tap // {1}, {2}) * {3}", name, period, axis.taps,
                axis.dilation);
      offset += fmt::format(" + {} * {}", name, out_.size(axis.pitch));
      mask += fmt::format(" & ({0} >= 0) & ({0} < {1})", name, out_.size(axis.inputs));
    }
    out_.line("at, has_at = {}, {}", offset, mask);
    return {"at", "has_at"};
  }

  /// Whether the current tap lies in the image or in its padding.
  std::string in_padding() {
    std::string mask = "has_pixel";
    for (int i = 0; const SlidingAxis& axis : window_.axes) {
      if (!is_trivial(axis))
        mask += fmt::format(" & ({} < {})", axis_names[i], out_.size(axis.inputs + axis.pad_after));
      ++i;
    }
    return mask;
  }

  /// The images, with `at` as their row.
  Access images() const {
    Access x = window_.input;
    x.batches = {};
    x.rows = {{{1, 1}}};
    return x;
  }

 private:
  static bool is_trivial(const SlidingAxis& axis) {
    return axis.inputs == 1 && axis.taps == 1 && !axis.is_padded();
  }

  Kernel& out_;
  const SlidingWindow& window_;
};

struct PixelKernel {
  Kernel& out;
  Place place;
  Block block;

  void declare(std::string_view name, std::string_view value) const {
    out.line("{} = tl.full(({}, {}), {}, tl.float32)", name, block.rows, block.columns, value);
  }
};

PixelKernel on_vector_cores(StepKernels& step, const SlidingWindow& window, const Dim& channels,
                            const Sink& sink) {
  constexpr int64_t wanted_columns = 256;
  std::vector<Access> tensors = sink.operands;
  tensors.insert(tensors.end(), {window.input, window.input, sink.output});
  const Dim pixels = window.output_pixels();
  const Block block = streaming_block(pixels, channels, tensors, step.profile, wanted_columns);
  step.config = fmt::format("block {}x{}", block.rows, block.columns);
  const Dim across = ceil_div(channels, block.columns);
  Kernel& out = step.on_vector_cores(ceil_div(pixels, block.rows) * across);
  return {out,
          {{},
           out.task_index("pixel", across, block.rows, 0, pixels),
           out.task_index("column", 1, block.columns, 1, channels)},
          block};
}

/// The weights as (tap, input, output).
Access weights_by_tap(const ConvTask& task) {
  const Access& w = task.weights;
  return {w.buffer, w.dtype, w.offset, w.rows, w.columns, w.batches};
}

/// For groups that would fill little of a product's block.
void write_direct(StepKernels& step, const ConvTask& task) {
  const PixelKernel kernel = on_vector_cores(step, task.window, task.output_channels(), task.sink);
  Kernel& out = kernel.out;
  Taps taps(out, task.window);
  kernel.declare("acc", "0");
  {
    const Kernel::Scope over_taps = out.loop("tap", "0", std::to_string(task.window.taps()), 1);
    const Index at = taps.locate();
    const Kernel::Scope over_inputs = out.loop("term", "0", std::to_string(task.group_inputs), 1);
    out.line("channel = column // {} * {} + term", task.group_outputs, task.group_inputs);
    out.load("sample", taps.images(), {{}, at, {"channel", "has_column"}});
    out.load("w", weights_by_tap(task), {{"tap"}, {"term"}, kernel.place.column});
    out.line("acc += sample * w");
  }
  out.sink(task.sink, "acc", kernel.place);
}

void write_as_products(StepKernels& step, const ConvTask& task) {
  const Dim pixels = task.window.output_pixels();
  const ProductBlock block =
      product_block({false, task.groups, pixels, task.group_outputs, task.group_inputs,
                     task.window.input, task.weights, task.sink},
                    step.profile);
  step.config = fmt::format("block {}x{}x{}", block.m, block.n, block.k);
  const Dim across = ceil_div(Dim(task.group_outputs), block.n),
            tiles = ceil_div(pixels, block.m) * across;
  Kernel& out = step.on_matrix_cores(task.groups * tiles);
  out.line("group = {}", out.digit(tiles, task.groups));
  const Index pixel = out.task_index("pixel", across, block.m, 0, pixels);
  out.task_index("own", 1, block.n, 1, task.group_outputs);
  out.line("column = group * {} + own", task.group_outputs);
  const Index column{"column", "has_own"};
  Taps taps(out, task.window);
  out.line("acc = tl.zeros(({}, {}), tl.float32)", block.m, block.n);
  {
    const Kernel::Scope over_taps = out.loop("tap", "0", std::to_string(task.window.taps()), 1);
    const Index at = taps.locate();
    const Kernel::Scope over_inputs =
        out.loop("start", "0", std::to_string(task.group_inputs), block.k);
    out.block_index("a_k", "start", block.k, 1, task.group_inputs);
    const Index b_k = out.block_index("b_k", "start", block.k, 0, task.group_inputs);
    out.line("channel = group * {} + a_k", task.group_inputs);
    out.load_block("a", taps.images(), {{}, at, {"channel", "has_a_k"}});
    out.load_block("b", weights_by_tap(task), {{"tap"}, b_k, column});
    out.line("acc = add_product(acc, a, b)");
  }
  out.sink(task.sink, "acc", {{}, pixel, column});
}

}  // namespace

void write_kernels(StepKernels& step, const ConvTask& task) {
  constexpr int64_t least_outputs = 4;
  const bool has_small_groups =
      task.groups > 1 && (task.group_outputs < least_outputs || task.group_inputs == 1);
  (has_small_groups ? write_direct : write_as_products)(step, task);
}

void write_kernels(StepKernels& step, const PoolTask& task) {
  const PixelKernel kernel = on_vector_cores(step, task.window, task.channels, task.sink);
  Kernel& out = kernel.out;
  const bool is_max = task.kind == Pool::Kind::max;
  Taps taps(out, task.window);
  kernel.declare("acc", is_max ? R"(float("-inf"))" : "0");
  if (!is_max) kernel.declare("count", "0");
  {
    const Kernel::Scope over_taps = out.loop("tap", "0", std::to_string(task.window.taps()), 1);
    out.load("sample", taps.images(), {{}, taps.locate(), kernel.place.column});
    if (is_max) {
      out.line("acc = tl.where(has_at, maximum(acc, sample), acc)");
    } else {
      out.line("acc += sample");
      out.line("count += ({}).to(tl.float32)",
               task.kind == Pool::Kind::average ? "has_at" : taps.in_padding());
    }
  }
  if (!is_max) out.line("acc /= count");
  out.sink(task.sink, "acc", kernel.place);
}

}  // namespace ingot::triton
