#include "backends/cuda/product_choices.h"

#include <bit>

namespace ingot::cuda {
namespace {

/// Whether the kernel should copy an operand's tiles in lines along K.
bool runs_along_k(const IndexMap& k, const IndexMap& other) {
  return k.is_dense() || !other.is_dense();
}

/// `side` by `side`, or less where the result is smaller.
rt::TiledProductConfig tiled(const ProductProblem& task, int side, const DeviceProfile& profile) {
  constexpr int line_bytes = 128, most_stages = 4, least_side = 16;
  constexpr int64_t longest_plain_sum = 8192;
  const auto element_bytes = static_cast<int>(size_of(task.a.dtype));
  // The smallest tiles would be the work of one warp.
  const bool uses_tf32 =
      task.a.dtype == DType::f32 && profile.uses_tf32 && task.is_roundable && side > least_side;
  const bool is_plain = task.a.dtype == DType::f32 && !uses_tf32;
  const int tile_m = covering(task.m, least_side, side),
            tile_n = covering(task.n, least_side, side);
  // The smallest tiles have too little work in a line to hide a step's latency.
  const int tile_k =
      covering(task.k, 16, line_bytes / element_bytes * (side == least_side ? 4 : 1));
  const int warps = is_plain || side > 64 ? 8 : 4;
  const int warps_n = is_plain ? 2 : std::max(tile_n / 32, 1);
  rt::TiledProductConfig config{
      .element_bytes = element_bytes,
      .tile_m = tile_m,
      .tile_n = tile_n,
      .tile_k = tile_k,
      .warps_m = std::min(warps / warps_n, tile_m / (is_plain ? 4 : 16)),
      .warps_n = warps_n,
      .stages = covering(ceil_div(task.k, tile_k), 2, most_stages),
      .a_along_k = task.has_patches || runs_along_k(task.a.columns, task.a.rows),
      .b_along_k = task.b_is_packed() || runs_along_k(task.b.rows, task.b.columns),
      .b_is_packed = task.b_is_packed(),
      .is_long = !provably_le(task.k, longest_plain_sum),
      .uses_tf32 = uses_tf32};
  // With two blocks on a multiprocessor, one computes while the other starts or ends.
  while (config.stages > 2 && 2 * config.shared_bytes() > profile.gpu.shared_bytes) --config.stages;
  return config;
}

rt::SmallNkConfig small_nk(const ProductTask& task) {
  constexpr int threads = 128, block_bytes = 24 << 10;
  const auto k = static_cast<int>(task.k.value()), n = static_cast<int>(task.n.value());
  const int64_t row_bytes = k * size_of(task.a.dtype) + n * size_of(task.sink.output.dtype);
  const auto fitting = std::bit_floor(static_cast<uint64_t>(block_bytes / (threads * row_bytes)));
  return {k, n, threads, std::clamp(static_cast<int>(fitting), 1, 8)};
}

bool has_rows_of_vectors(const Access& x, const Dim& columns) {
  return x.columns.is_dense() && may_have_vectors(columns, x);
}

/// Nothing if the copy engine cannot read the operand, whose columns are K.
std::optional<rt::PanelLines> mapped_lines(const Access& x, const Dim& rows, const Dim& k) {
  if (!x.rows.is_linear() || !x.columns.is_linear()) return std::nullopt;
  if (has_rows_of_vectors(x, k)) return rt::PanelLines::along_k;
  return has_rows_of_vectors(transposed(x), rows) ? std::optional(rt::PanelLines::across_k)
                                                  : std::nullopt;
}

/// For a B that is no constant, from the widest on. `tiled_product` is faster with a ragged result.
std::vector<rt::WarpgroupProductConfig> mapped_configs(const ProductProblem& task,
                                                       const DeviceProfile& profile) {
  const auto a_lines = mapped_lines(task.a, task.m, task.k),
             b_lines = mapped_lines(transposed(task.b), task.n, task.k);
  if (!profile.has_warpgroups() || !is_narrow_float(task.a.dtype) || task.b_is_packed() ||
      task.has_patches || task.is_small_nk || !a_lines || !b_lines ||
      !has_rows_of_vectors(task.sink.output, task.n))
    return {};
  std::vector<rt::WarpgroupProductConfig> configs;
  for (const auto& [tile_n, stages] : {std::pair{256, 4}, {128, 6}, {64, 4}})
    configs.push_back(fitted({.tile_m = 128,
                              .tile_n = tile_n,
                              .stages = stages,
                              .splits = 1,
                              .a_lines = *a_lines,
                              .b_lines = *b_lines},
                             task, profile));
  return configs;
}

bool may_have_outbox(const ProductProblem& task, const rt::WarpgroupProductConfig& config) {
  const Access& y = task.sink.output;
  const int box = rt::outbox_columns * task.fan();
  return config.splits == 1 && config.tile_n % box == 0 && task.n.is_static() &&
         task.n.value() % box == 0 && is_narrow_float(y.dtype) && y.rows.is_linear() &&
         has_rows_of_vectors(y, floor_div(task.n, task.fan()));
}

/// It takes the room of a stage or two, which the largest tiles cannot spare. Small ones find a
/// residual in L1.
bool repays_outbox(const ProductProblem& task, const rt::WarpgroupProductConfig& config) {
  const int area = config.tile_m * config.tile_n;
  return config.slabs > 1 || (operand_read_ahead(task) && area > 64 * 128 && area < 128 * 256);
}

/// 1 if the size is at least that, and else 0.
Dim reaches(const Dim& size, int64_t least) { return min(floor_div(size, least), 1); }

}  // namespace

bool needs_maps(const ProductConfig& config) {
  const auto* warpgroups = std::get_if<rt::WarpgroupProductConfig>(&config);
  return warpgroups && warpgroups->b_lines != rt::PanelLines::packed;
}

rt::WarpgroupProductConfig fitted(rt::WarpgroupProductConfig config, const ProductProblem& task,
                                  const DeviceProfile& profile) {
  config.has_outbox = may_have_outbox(task, config) && repays_outbox(task, config);
  while (config.stages > 2 && config.shared_bytes() > profile.gpu.shared_bytes) --config.stages;
  if (config.shared_bytes() > profile.gpu.shared_bytes) config.has_outbox = false;
  return config;
}

rt::NarrowProductConfig narrow(const ProductProblem& task, int side) {
  constexpr int most_warps = 8, least_side = 16;
  const Dim steps = ceil_div(task.k, rt::NarrowProductConfig::step_k);
  const int warps = covering(steps, 4, most_warps);
  return {.tile_m = covering(task.m, least_side, side),
          .tile_n = covering(task.n, 8, side),
          .warps = warps,
          .unroll = covering(ceil_div(steps, warps), 1, side == least_side ? 4 : 2),
          .b_is_packed = task.b_is_packed()};
}

Dim tile_count(const ProductTask& task, int tile_m, int tile_n) {
  return task.batch * ceil_div(task.m, tile_m) * ceil_div(task.n, tile_n);
}

Ranking<ProductConfig> rank_products(const ProductProblem& task, const DeviceProfile& profile) {
  if (task.packing == Packing::panels) return rank_for_panels(task, profile);
  Ranking<ProductConfig> ranking;
  // Larger tiles read less, so the largest wins whose grid has `least_tiles`.
  const auto add = [&](const auto& config, int64_t least_tiles) {
    ranking.push_back({config, {tile_count(task, config.tile_m, config.tile_n), least_tiles}});
  };
  const auto exceeds = [&](int side) {
    return !provably_le(task.m, side) || !provably_le(task.n, side);
  };
  for (const rt::WarpgroupProductConfig& config : mapped_configs(task, profile)) {
    // A tile must be mostly full. The widest need two thirds of the multiprocessors, and others
    // fewer.
    const Dim suits =
        min(min(reaches(task.m, config.tile_m * 3 / 4), reaches(task.n, config.tile_n * 3 / 4)),
            1 - max(reaches(task.k, longest_warpgroup_sum + 1),
                    reaches(task.n - floor_div(task.n, 8) * 8, 1)));
    ranking.push_back({config,
                       {suits * tile_count(task, config.tile_m, config.tile_n),
                        std::max(profile.workers * config.tile_n / 384, 1)}});
  }
  if (task.is_small_nk && task.k != 0) {
    const rt::SmallNkConfig config = small_nk(task);
    ranking.push_back({config, {task.m, int64_t{4} * config.rows()}});
  } else {
    if (exceeds(64)) add(tiled(task, 128, profile), profile.workers * 3 / 4);
    add(tiled(task, 64, profile), profile.workers / 2);
  }
  if (task.a.dtype == DType::f32) {
    add(tiled(task, 16, profile), 0);
  } else if (task.has_patches) {
    add(tiled(task, 32, profile), 0);
  } else {
    const auto wider = narrow(task, 32);
    if (exceeds(32) && wider.tile_m == wider.tile_n) add(wider, profile.workers * 2 / 3);
    add(narrow(task, 16), 0);
  }
  return ranking;
}

std::vector<ProductConfig> rival_products(const ProductProblem& task,
                                          const DeviceProfile& profile) {
  if (task.packing == Packing::panels) return rivals_for_panels(task, profile);
  const bool is_f32 = task.a.dtype == DType::f32;
  std::vector<ProductConfig> rivals;
  if (provably_le(task.k, longest_warpgroup_sum))
    std::ranges::copy(mapped_configs(task, profile), std::back_inserter(rivals));
  for (const int side : is_f32 ? std::vector{128, 64, 32, 16} : std::vector{128, 64}) {
    rt::TiledProductConfig config = tiled(task, side, profile);
    rivals.emplace_back(config);
    config.stages = config.stages == 2 ? 3 : 2;
    if (!provably_le(task.k, config.tile_k) && config.shared_bytes() <= profile.gpu.shared_bytes)
      rivals.emplace_back(config);
  }
  for (const int side : is_f32 || task.has_patches ? std::vector<int>{} : std::vector{32, 16}) {
    rt::NarrowProductConfig config = narrow(task, side);
    rivals.emplace_back(config);
    // Another split of K. The warps' sums must fit the static shared memory.
    config.warps = config.warps == 8 && side == 16 ? 16 : config.warps / 2;
    config.unroll =
        covering(ceil_div(task.k, config.warps * rt::NarrowProductConfig::step_k), 1, 2);
    rivals.emplace_back(config);
  }
  return rivals;
}

}  // namespace ingot::cuda
