#include "backends/cpu/conv_configs.h"

#include "backends/cpu/kernels/sum_limits.h"
#include "backends/cpu/kernels/winograd_points.h"
#include "backends/cpu/register_tiles.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cpu {
namespace {

constexpr int64_t floats_per_line = 16, scratch_floats = rt::ThreadPool::scratch_bytes / 4;

int64_t usable_l2_floats(const DeviceProfile& profile) {
  return std::min(profile.l2_bytes / 4, scratch_floats);
}

ConvTile register_tile(int64_t columns, const DeviceProfile& profile) {
  const Packs packs(profile);
  // A narrower panel is slower, which pays once padding would add a quarter to the columns.
  const int64_t needed = rt::ceil_div(columns, packs.lanes);
  int vectors = packs.best_tile_vectors();
  while (4 * rt::ceil_div(needed, vectors) * vectors > 5 * needed) vectors /= 2;
  const int n = vectors * packs.lanes;
  return {packs.tile_rows(vectors), n, resident_panel_rows(n, profile.l1_bytes).value_or(0)};
}

int64_t largest_divisor(int64_t number, int64_t most) {
  int64_t divisor = std::max<int64_t>(std::min(number, most), 1);
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// The size of the fewest equal pieces of at most `most`.
int64_t even_piece(int64_t size, int64_t most) {
  size = std::max<int64_t>(size, 1);
  return rt::ceil_div(size, rt::ceil_div(size, std::max<int64_t>(most, 1)));
}

/// The sizes for which a kernel is chosen: the smallest batch, where the weights' traffic counts
/// most, and a middling image.
SlidingWindow at_usual_sizes(SlidingWindow window) {
  constexpr int64_t middling = 32;
  window.batch = std::max<int64_t>(window.batch.range().min, 1);
  for (SlidingAxis& axis : window.axes)
    axis.outputs = std::clamp(middling, axis.outputs.range().min, axis.outputs.range().max);
  return window;
}

/// In multiply-adds for each pair of an input and an output channel.
double product_cost(int64_t terms, int64_t rows, double per_row, const DeviceProfile& profile) {
  // Fetching a weight from memory takes about as long as using it for this many rows.
  const double fetch = std::max(8, Packs(profile).lanes * 3 / 2 - 4);
  return static_cast<double>(terms) * std::max(static_cast<double>(rows) * per_row, fetch);
}

}  // namespace

bool reads_much_padding(const SlidingWindow& window) {
  double inside = 1;
  for (const SlidingAxis& axis : at_usual_sizes(window).axes) {
    if (!is_static({axis.pad_before, axis.pad_after})) return false;
    // At each end, the outputs that a tap takes from the padding.
    double padded = 0;
    for (int64_t tap = 0; tap < axis.taps; ++tap) {
      for (const Dim& pad : {axis.pad_before, axis.pad_after}) {
        const int64_t outputs =
            std::max<int64_t>(pad.value() - tap * axis.dilation, 0) / axis.stride;
        padded += static_cast<double>(outputs);
      }
    }
    const double all = static_cast<double>(axis.taps) *
                       static_cast<double>(std::max<int64_t>(axis.outputs.value(), 1));
    inside *= std::max(1 - padded / all, 0.0);
  }
  return inside < 0.85;
}

PatchConfig patch_config(const ConvTask& task, bool has_finite_weights,
                         const DeviceProfile& profile) {
  // A running sum of this many terms stays accurate, and a tile's patches stay in L1.
  constexpr int64_t most_terms = 768, most_pixels = 96;
  const ConvTile tile = register_tile(task.group_outputs, profile);
  const SlidingAxis& x = task.window.axes.back();
  const int64_t run_channels =
      task.window.input.columns.stride() == 1 ? largest_divisor(task.group_inputs, most_terms) : 1;
  // Each run is then a product of its own, which must be deep and tall enough.
  constexpr int64_t least_channels = 32;
  const bool skips_padding = has_finite_weights && task.window.input.dtype == DType::f32 &&
                             run_channels >= least_channels &&
                             !provably_lt(x.outputs, 2 * tile.m) && reads_much_padding(task.window);
  const int64_t run_taps = x.dilation == 1 && x.pitch == run_channels && run_channels < 32
                               ? largest_divisor(x.taps, most_terms / run_channels)
                               : 1;
  const int64_t run = run_taps * run_channels;
  const int64_t block_runs =
      even_piece(task.window.taps() * task.group_inputs / run, most_terms / run);
  // An odd number of cache lines spreads the rows over the cache's sets.
  const int64_t pitch =
      (rt::ceil_div(block_runs * run + Packs(profile).lanes, floats_per_line) | 1) *
      floats_per_line;
  // The patches take three eighths of L2, and the sums a quarter. If all weights stay in L2, as a
  // network's first ones do, blocks cost nothing and the patches stay in L1.
  const int64_t cache = usable_l2_floats(profile);
  const bool has_few_weights =
      task.window.taps() * task.group_inputs * task.output_channels() <= cache / 8;
  const int64_t room =
      std::min(has_few_weights ? profile.l1_bytes / 4 * 5 / 8 : cache, cache * 3 / 8);
  const int64_t block_pixels =
      std::max<int64_t>(std::min(room / pitch, most_pixels) / tile.m, 1) * tile.m;
  const int64_t block_panels =
      even_piece(rt::ceil_div(task.group_outputs, tile.n), cache / 4 / (block_pixels * tile.n));
  return {tile,         run_taps,   run_channels, block_pixels,
          block_panels, block_runs, pitch,        skips_padding};
}

std::optional<DirectConfig> direct_config(const ConvTask& task, const DeviceProfile& profile) {
  constexpr int64_t most_pixels = 8, most_shared_stride = 4, most_terms = rt::longest_sum;
  // Gathering patches pays once a group has more outputs than two packs, and more weights than
  // this.
  constexpr int64_t few_weights = 2048;
  const int64_t lanes = Packs(profile).lanes, inputs = task.group_inputs,
                outputs = task.group_outputs;
  const int64_t terms = task.window.taps() * inputs;
  const bool has_groups_in_packs = task.groups > 1 && outputs < lanes;
  const bool fits = has_groups_in_packs ? inputs <= outputs && lanes % outputs == 0
                                        : task.groups == 1 || outputs % lanes == 0;
  const bool is_faster = outputs <= lanes || (outputs <= 2 * lanes && inputs <= 2 * lanes) ||
                         terms * outputs <= few_weights;
  if (!fits || !is_faster || terms == 0 || terms > most_terms) return std::nullopt;

  const SlidingAxis& x = task.window.axes.back();
  const int64_t registers = Packs(profile).count, longest = std::min(most_pixels, registers / 2);
  const int64_t pixels = x.outputs.is_static() ? even_piece(x.outputs.value(), longest) : longest;
  const int64_t spare_registers = std::min<int64_t>(registers - pixels - 1, 16);
  const bool shares_inputs = x.dilation == 1 && x.stride <= most_shared_stride;
  return DirectConfig{pixels, shares_inputs ? even_piece(x.taps, spare_registers) : 1,
                      has_groups_in_packs};
}

int WinogradConfig::points() const { return rt::winograd_span(height) * rt::winograd_span(width); }

Dim WinogradConfig::tiles(const SlidingWindow& window) const {
  return window.batch * ceil_div(window.axes[1].outputs, height) *
         ceil_div(window.axes[2].outputs, width);
}

std::optional<WinogradConfig> winograd_config(const ConvTask& task, const DeviceProfile& profile) {
  constexpr int64_t least_inputs = 16, most_inputs = 2048;
  const auto& [z, y, x] = task.window.axes;
  const auto suits = [](const SlidingAxis& axis) {
    return (axis.taps == 1 || axis.taps == 3) && axis.stride == 1 && axis.dilation == 1;
  };
  const int64_t inputs = task.group_inputs, outputs = task.group_outputs;
  if (!profile.uses_winograd || task.groups != 1 || !suits(y) || !suits(x) || z.taps != 1 ||
      z.inputs != 1 || z.is_padded() || inputs < least_inputs || inputs > most_inputs ||
      inputs % Packs(profile).lanes != 0)
    return std::nullopt;

  const SlidingWindow usual = at_usual_sizes(task.window);
  const ConvTile tile = register_tile(outputs, profile);
  // What the transforms add to each row's product, and what gathering adds to a plain one's.
  const double per_input = 1 / static_cast<double>(inputs),
               per_output = 1 / static_cast<double>(outputs);
  const double transforms = 1 + 8 * per_input + 8 * per_output, gathering = 1 + 2 * per_output;
  // Megabytes of further weights must buy more than a little.
  constexpr int64_t many_weights = 1 << 20;
  const double worth_it = usual.taps() * inputs * outputs < many_weights ? 1 : 0.6;
  double least =
      worth_it * product_cost(usual.taps(), usual.output_pixels().value(), gathering, profile);
  std::optional<WinogradConfig> best;
  for (const int height : y.taps == 1 ? std::vector{1} : std::vector{2, 4}) {
    for (const int width : x.taps == 1 ? std::vector{1} : std::vector{2, 4}) {
      const WinogradConfig config{height, width, tile};
      const double cost =
          product_cost(config.points(), config.tiles(usual).value(), transforms, profile);
      if (cost < least) std::tie(least, best) = std::pair(cost, config);
    }
  }
  if (!best) return std::nullopt;

  // Each block reads all weights again, which this many tiles hide. Its products take five eighths
  // of L2.
  constexpr int64_t enough_tiles = 30;
  const int64_t per_tile = int64_t{best->points()} * tile.n;
  best->block_tiles =
      std::min(rt::ceil_div(enough_tiles, tile.m) * tile.m, scratch_floats * 5 / 8 / per_tile);
  best->block_panels =
      even_piece(rt::ceil_div(outputs, tile.n),
                 usable_l2_floats(profile) * 5 / 8 / (per_tile * best->block_tiles));
  return best;
}

}  // namespace ingot::cpu
