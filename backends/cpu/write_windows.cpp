// The kernels of convolution and pooling.
#include <cmath>

#include "backends/cpu/conv_configs.h"
#include "backends/cpu/packing.h"
#include "backends/cpu/plane_configs.h"
#include "backends/cpu/register_tiles.h"
#include "backends/cpu/winograd_weights.h"
#include "backends/cpu/write_copy.h"
#include "backends/cpu/write_dots.h"
#include "backends/cpu/write_images.h"
#include "backends/cpu/write_kernels.h"

namespace ingot::cpu {
namespace {

std::string cpp_tile(const ConvTile& tile) {
  return fmt::format("{{{}, {}, {}}}", tile.m, tile.n, tile.k);
}

std::string declare_conv_images(KernelWriter& out, const ConvTask& task) {
  std::string images = declare_images(out, task.window);
  if (!task.table) return images;
  return out.declare("coded",
                     fmt::format("coded_images({}, {})", images, out.input("table", *task.table)));
}

/// Whether the weights are to stay narrower than the images.
bool widens_weights(const ConvTask& task) {
  return task.window.input.dtype == DType::f32 && task.weights.dtype != DType::f32;
}

/// An access by (0, pixel, channel), as one by (image, channel, pixel of that image).
Access by_planes(Access access, const SlidingWindow& window) {
  std::vector<IndexMap::Axis>& axes = access.rows.axes;
  if (window.batch != 1 && !axes.empty()) {
    // The outermost axis runs over the images, and over those of their own that merged with it.
    Dim inner = 1;
    for (const IndexMap::Axis& axis : std::span(axes).subspan(1)) inner *= axis.size;
    const Dim pixels = window.axes[0].outputs * window.axes[1].outputs * window.axes[2].outputs;
    const Dim own = pixels == inner ? 1 : floor_div(pixels, max(inner, 1));
    access.batches = {{{window.batch, axes.front().stride * own}}};
    axes.front().size = own;
    if (own == 1) axes.erase(axes.begin());
  }
  std::swap(access.rows, access.columns);
  return access;
}

std::string declare_plane_sink(KernelWriter& out, Sink sink, const SlidingWindow& window) {
  for (Access& operand : sink.operands) operand = by_planes(operand, window);
  sink.output = by_planes(sink.output, window);
  return out.sink(sink);
}

/// The weights as matrices (group, term, output), with the terms in the order of runs of
/// `run_channels` channels; see kernels/conv_patches.h.
Access weight_matrices(const ConvTask& task, int64_t run_channels) {
  const Dim per_output = task.weights.batches.stride(), per_input = task.weights.columns.stride();
  Access matrices = task.weights;
  matrices.batches = {{{task.groups, per_output * task.group_outputs}}};
  matrices.columns = {{{task.group_outputs, per_output}}};
  std::vector<IndexMap::Axis>& terms = matrices.rows.axes;
  terms.insert(terms.begin(), {task.group_inputs / run_channels, per_input * run_channels});
  terms.push_back({run_channels, per_input});
  std::erase_if(terms, [](const IndexMap::Axis& axis) { return axis.size == 1; });
  return matrices;
}

std::string packed_weights(KernelWriter& out, const std::string& name, const Recipe& matrices,
                           int64_t panel_width) {
  return out.input_pointer(name, out.plan().add_constant(in_panels(matrices, panel_width)));
}

Written write_planar_conv(KernelWriter& out, const ConvTask& task, const Recipe& weights,
                          const PlaneConfig& c) {
  const Recipe matrices =
      weights.cast(DType::f32)
          .transposed({0, 2, 1})
          .reshaped({task.groups, task.group_outputs, task.group_inputs * task.window.taps()})
          .transposed({0, 2, 1});
  const std::string images = declare_conv_images(out, task),
                    packed = packed_weights(out, "w", matrices, c.tile_outputs),
                    sink = declare_plane_sink(out, task.sink, task.window);
  out.line(
      "constexpr PlanarShape shape{{.groups = {}, .inputs = {}, .outputs = {}, .tile_outputs = "
      "{},\n"
      "      .tile_vectors = {}, .limits = {{.columns = {}, .floats = {}}}}};",
      task.groups, task.group_inputs, task.group_outputs, c.tile_outputs, c.tile_vectors, c.columns,
      c.floats);
  out.line("planar_conv<shape>(executor.pool, {}, {}, {});", images, packed, sink);
  return {{"conv_planes.h"}, fmt::format("planes, {} outputs at a time", c.tile_outputs)};
}

Written write_patch_conv(KernelWriter& out, const ConvTask& task, bool has_finite_weights,
                         const DeviceProfile& profile) {
  // Patches would take the channels of other images one by one.
  const bool is_copied = !task.table && !task.window.input.columns.is_dense() &&
                         task.group_inputs >= Packs(profile).lanes;
  ConvTask as_read = task;
  if (is_copied) as_read.window = as_dense_copy(task.window, task.input_channels(), DType::f32);
  const PatchConfig c = patch_config(as_read, has_finite_weights, profile);
  const Access matrices = weight_matrices(task, c.run_channels);
  const int64_t terms = task.window.taps() * task.group_inputs;
  const auto constant =
      out.plan().read_constant(matrices, {task.groups, terms, task.group_outputs});
  std::string weights;
  if (constant) {
    weights = packed_weights(
        out, "w", widens_weights(task) ? *constant : constant->cast(DType::f32), c.tile.n);
  } else {
    const Dim panel = Dim(terms) * c.tile.n, group = panel * ceil_div(task.group_outputs, c.tile.n);
    weights = out.scratch("w", DType::f32, group * task.groups);
    out.line(
        "copy_batches(executor.pool, {}, {}, {}, {},\n      view({}, {}, {}, split({}, 1_c, {})));",
        task.groups, terms, task.group_outputs, out.input_view("given_w", matrices), weights,
        out.size(group), out.size(c.tile.n), out.size(c.tile.n), out.size(panel));
  }
  const std::string images = is_copied
                                 ? declare_dense_images(out, task.window, task.input_channels())
                                 : declare_conv_images(out, task);
  const std::string sink = out.sink(task.sink);
  out.line(
      "constexpr ConvShape shape{{.groups = {}, .inputs = {}, .outputs = {}, .tile = {},\n"
      "      .run = {{.taps = {}, .channels = {}}}, .block_pixels = {}, .block_panels = {}, "
      ".block_runs = {}, .pitch = {}, .skips_padding = {}}};",
      task.groups, task.group_inputs, task.group_outputs, cpp_tile(c.tile), c.run_taps,
      c.run_channels, c.block_pixels, c.block_panels, c.block_runs, c.pitch, c.skips_padding);
  out.line("conv<shape>(executor.pool, {}, {}, {});", images, weights, sink);
  return {{"conv.h", "map_tiles.h"},
          fmt::format("{}, tile {}x{}, block {}x{}x{}; weights packed {}",
                      c.skips_padding ? "taps" : "patches", c.tile.m, c.tile.n, c.block_pixels,
                      c.block_panels * c.tile.n, c.block_runs * c.run_taps * c.run_channels,
                      constant ? "ahead" : "at run time")};
}

Written write_direct(KernelWriter& out, const ConvTask& task, const Recipe& weights,
                     const DirectConfig& c, int lanes) {
  const std::string images = c.has_groups_in_packs
                                 ? declare_dense_images(out, task.window, task.input_channels())
                                 : declare_conv_images(out, task);
  const std::string packed = packed_weights(out, "w", weights, lanes), sink = out.sink(task.sink);
  out.line(
      "constexpr DirectShape shape{{.groups = {}, .inputs = {}, .outputs = {}, .pixels = {}, "
      ".taps = {}}};",
      task.groups, task.group_inputs, task.group_outputs, c.pixels, c.taps);
  out.line("direct_conv<shape>(executor.pool, {}, {}, {});", images, packed, sink);
  return {{"conv_direct.h", "map_tiles.h"}, fmt::format("direct, {} pixels at a time", c.pixels)};
}

Written write_winograd(KernelWriter& out, const ConvTask& task, const Recipe& weights,
                       const WinogradConfig& c, int lanes) {
  const int64_t inputs = task.group_inputs, outputs = task.group_outputs;
  const std::string images = declare_dense_images(out, task.window, inputs);
  const Recipe by_tap = weights.reshaped({task.window.taps(), inputs, outputs});
  const std::string transformed =
      packed_weights(out, "w", winograd_weights(by_tap, c.height, c.width), c.tile.n);
  const std::string plain = packed_weights(out, "plain_w", weights, lanes);
  const Dim tiles = c.tiles(task.window);
  const std::string room =
      out.scratch("room", DType::f32, (tiles + floor_div(tiles, 4) + 1) * c.points() * inputs);
  const std::string sink = out.sink(task.sink);
  out.line(
      "constexpr WinogradShape shape{{.inputs = {}, .outputs = {}, .tile = {{{}, {}}},\n"
      "      .registers = {}, .block_tiles = {}, .block_panels = {}}};",
      inputs, outputs, c.height, c.width, cpp_tile(c.tile), c.block_tiles, c.block_panels);
  out.line("winograd_conv<shape>(executor.pool, {}, {{{}, {}}}, {}, {});", images, transformed,
           plain, room, sink);
  return {{"conv_winograd.h", "map_tiles.h"},
          fmt::format("Winograd {}x{}, tile {}x{}, block {}x{}", c.height, c.width, c.tile.m,
                      c.tile.n, c.block_tiles, c.block_panels * c.tile.n)};
}

/// As [outputs, taps, group_inputs].
std::optional<Recipe> constant_weights(const ConvTask& task, const Plan& plan) {
  return plan.read_constant(task.weights,
                            {task.output_channels(), task.window.taps(), task.group_inputs});
}

/// As f32 [1, taps * group_inputs, all outputs], if they are constant and so far from infinity
/// that no transform reaches it.
std::optional<Recipe> moderate_weights(const ConvTask& task, const Plan& plan) {
  const int64_t terms = task.window.taps() * task.group_inputs, outputs = task.output_channels();
  const std::optional<Recipe> constant = constant_weights(task, plan);
  if (!constant) return std::nullopt;
  const std::optional<Recipe> weights = constant->cast(DType::f32).bounded({0, 1e30F});
  if (!weights) return std::nullopt;
  return weights->reshaped({1, outputs, terms}).transposed({0, 2, 1});
}

}  // namespace

Written write_kernel(KernelWriter& out, const ConvTask& task, const DeviceProfile& profile) {
  if (const std::optional<PlaneConfig> planes = plane_config(task, out.plan(), profile)) {
    if (const std::optional<Recipe> weights = constant_weights(task, out.plan()))
      return write_planar_conv(out, task, *weights, *planes);
  }
  const std::optional<WinogradConfig> winograd =
      widens_weights(task) ? std::nullopt : winograd_config(task, profile);
  const std::optional<DirectConfig> direct = direct_config(task, profile);
  const std::optional<Recipe> weights = winograd || direct || reads_much_padding(task.window)
                                            ? moderate_weights(task, out.plan())
                                            : std::nullopt;
  const int lanes = Packs(profile).lanes;
  if (weights && winograd) return write_winograd(out, task, *weights, *winograd, lanes);
  if (weights && direct) return write_direct(out, task, *weights, *direct, lanes);
  return write_patch_conv(out, task, weights.has_value(), profile);
}

Written write_kernel(KernelWriter& out, const PoolTask& task, const DeviceProfile& profile) {
  if (pools_planes(task, profile)) {
    const std::string images = declare_images(out, task.window),
                      sink = declare_plane_sink(out, task.sink, task.window);
    out.line("planar_pooling<Pooling::{}, {}>(executor.pool, {}, {}, {});", to_string(task.kind),
             task.kind == Pool::Kind::max ? "Max" : "Sum", images, out.size(task.channels), sink);
    return {{"pooling_planes.h"}, "planes"};
  }
  const DType given = task.window.input.dtype;
  const std::string images =
      declare_dense_images(out, task.window, task.channels, is_byte(given) ? given : DType::f32);
  const std::string sink = out.sink(is_byte(given) ? with_reciprocals(task.sink) : task.sink);
  out.line("pooling<Pooling::{}>(executor.pool, {}, {}, {});", to_string(task.kind), images,
           out.size(task.channels), sink);
  return {{"pooling.h", "map_tiles.h"}, "lanes over channels"};
}

}  // namespace ingot::cpu
