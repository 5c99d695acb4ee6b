// The kernels of exact products and convolutions of bytes.
#include "backends/cpu/packing.h"
#include "backends/cpu/write_dots.h"
#include "backends/cpu/write_images.h"
#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {
namespace {

constexpr int64_t tile_terms = 2 * code_block, tile_pixels = rt::tiled_byte_rows / 2;

/// Declares `zeros` and `weights`, from rows [groups, n, k].
void declare_byte_weights(KernelWriter& out, const IntegerProductTask& task, const Recipe& given,
                          const DotConfig& config, const DotProduct& dot) {
  const int64_t panels = rt::ceil_div(task.n, config.columns),
                outputs = task.groups * panels * config.columns;
  const Recipe rows = given.padded(1, panels * config.columns)
                          .padded(2, config.chunks * code_block)
                          .reshaped({outputs, config.chunks * code_block});
  const std::string codes =
      constant(out, "codes", in_panels_of_runs(rows, config.columns, dot.depth));
  const std::string sums = constant(
      out, "sums",
      Recipe(Recipe::Fold{Reduce::Kind::sum}, DType::i32, {outputs}, {rows.cast(DType::i32)}));
  const std::string limits =
      dot.sums_pairs() ? constant(out, "windows", activation_windows(rows)) : "nullptr";
  out.input("zeros", task.zero);
  out.declare("weights", fmt::format("with_zeros({{{}, {}, {}, {}, {}}}, zeros)", codes, sums,
                                     panels, config.chunks, limits));
}

/// With more outputs, patches repay their gathering, and their blocks keep the weights near.
bool reads_images_in_place(const IntegerProductTask& task, const DotConfig& config) {
  constexpr int64_t most_outputs = 128, most_weights = 256 << 10;
  if (!config.is_tiled || !task.window || task.groups != 1 || task.n > most_outputs ||
      task.n * task.k > most_weights)
    return false;
  const auto& [z, y, x] = task.window->axes;
  const int64_t line = task.k / y.taps;
  const bool fills_tiles =
      !x.outputs.is_static() ||
      4 * x.outputs.value() >= 3 * rt::ceil_div(x.outputs.value(), tile_pixels) * tile_pixels;
  return z.inputs == 1 && z.taps == 1 && !z.is_padded() && x.dilation == 1 && fills_tiles &&
         4 * line >= tile_terms;
}

Written write_in_place(KernelWriter& out, const IntegerProductTask& task, const Recipe& rows,
                       DotConfig config, const DotProduct& dot) {
  constexpr int64_t few_channels = 4;
  const SlidingWindow& window = *task.window;
  const auto& [z, y, x] = window.axes;
  const int64_t channels = task.k / window.taps(),
                line = rt::ceil_div(x.taps * channels, tile_terms) * tile_terms;
  config.chunks = y.taps * line / code_block;
  declare_byte_weights(out, task,
                       rows.reshaped({task.n, y.taps, x.taps * channels})
                           .padded(2, line)
                           .reshaped({1, task.n, y.taps * line}),
                       config, dot);
  const std::string images = channels <= few_channels
                                 ? declare_images(out, window)
                                 : declare_dense_images(out, window, channels, task.a.dtype);
  const auto reach = [](const SlidingAxis& axis) {
    return max(axis.outputs - 1, 0) * axis.stride + axis.span();
  };
  const std::string room = out.scratch(
      "padded", DType::u8,
      (window.batch * reach(y) * reach(x) + tile_pixels * x.stride) * channels + tile_terms);
  const std::string sink = out.sink(with_reciprocals(task.sink));
  out.line("tiled_conv<{}>(executor.pool, {}, {}, {}, weights, {});", channels, images, room,
           out.size(task.n), sink);
  return {{"tiled_conv.h", "map_tiles.h"}, "amx, images in place"};
}

}  // namespace

Written write_kernel(KernelWriter& out, const IntegerProductTask& task,
                     const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  DotConfig config = byte_config(task.k, profile);
  const Recipe rows = matrix_of(out.plan(), task.weights, task.groups * task.n, task.k)
                          .reshaped({task.groups, task.n, task.k});
  if (reads_images_in_place(task, config)) return write_in_place(out, task, rows, config, dot);
  // Rows that only one span reads need not wait in L2.
  if (config.is_tiled && task.n <= config.span) config.block_tiles = 1;
  declare_byte_weights(out, task, rows, config, dot);
  if (task.window) {
    const int64_t inputs = task.k / task.window->taps();
    const std::string images =
        declare_dense_images(out, *task.window, inputs * task.groups, task.a.dtype);
    out.declare("rows", fmt::format("byte_patches<{}>({}, zeros)", inputs, images));
  } else {
    out.declare("rows", fmt::format("matrix_rows<uint8_t>(as_bits({}), {})",
                                    out.input_view("a", task.a), task.k));
  }
  const std::string bytes =
      config.is_tiled ? fmt::format("TiledBytes<{}>", task.a.dtype == DType::i8)
                      : fmt::format("VectorBytes<DotTile{{{}, {}}}>", config.rows, config.vectors);
  write_dot_product(out, fmt::format("ByteEngine<{}, decltype(zeros)>", bytes), config, task.groups,
                    task.m, task.n, out.sink(with_reciprocals(task.sink)));
  return {
      {config.is_tiled ? "tiled_byte_engine.h" : "byte_engine.h", "byte_patches.h", "map_tiles.h"},
      describe(config, profile)};
}

}  // namespace ingot::cpu
