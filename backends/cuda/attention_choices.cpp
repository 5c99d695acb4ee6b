#include "backends/cuda/attention_choices.h"

namespace ingot::cuda {
namespace {

/// Whether all that is known now lets the copy engine read these heads.
bool suits_copy_engine(const Access& heads, int64_t depth) {
  constexpr int vector = 8;
  return depth % vector == 0 && may_have_vectors(depth, heads) && heads.rows.stride() != 0 &&
         std::ranges::all_of(heads.batches.axes, [](const IndexMap::Axis& axis) {
           return provably_le(0, axis.stride) && exact_div(axis.stride, vector);
         });
}

/// The most keys in a tile that the registers and the shared memory have room for.
std::optional<rt::WarpgroupAttentionConfig> on_warpgroups(int warpgroups, const AttentionTask& task,
                                                          const DeviceProfile& profile) {
  constexpr int most_keys = 128;
  const int registers_for_tiles = warpgroups == 3 ? 128 : 188;
  const auto columns = std::ranges::lower_bound(
      rt::warpgroup_widths, std::min<int64_t>(task.value_depth, rt::most_attention_columns));
  // The copy engine is slow to fill up a line with zeros.
  const bool has_whole_panels = task.key_depth % rt::PanelLayout::depth == 0 &&
                                task.value_depth % rt::PanelLayout::depth == 0;
  std::optional<rt::WarpgroupAttentionConfig> best;
  for (const int keys : rt::warpgroup_widths) {
    rt::WarpgroupAttentionConfig config{.key_depth = static_cast<int>(task.key_depth),
                                        .value_depth = static_cast<int>(task.value_depth),
                                        .warpgroups = warpgroups,
                                        .tile_n = keys,
                                        .columns = *columns,
                                        .query_stages = 2,
                                        .stages = 2,
                                        .copies_by_threads = !has_whole_panels};
    if (config.shared_bytes() > profile.gpu.shared_bytes) config.query_stages = 1;
    // A thread holds its sums, its scores, and the weights of the tile before in 16 bits.
    if (keys > most_keys || config.shared_bytes() > profile.gpu.shared_bytes ||
        config.columns / 2 + keys * 3 / 4 > registers_for_tiles)
      break;
    if (keys % 16 == 0) best = config;
    if (best && provably_le(task.n, best->tile_n)) break;
  }
  return best;
}

}  // namespace

Ranking<rt::WarpgroupAttentionConfig> rank_warpgroup_attentions(const AttentionTask& task,
                                                                const DeviceProfile& profile) {
  if (!profile.has_warpgroups() || task.q.dtype == DType::f32 ||
      !suits_copy_engine(task.q, task.key_depth) || !suits_copy_engine(task.k, task.key_depth) ||
      !suits_copy_engine(task.v, task.value_depth))
    return {};
  Ranking<rt::WarpgroupAttentionConfig> ranking;
  const auto add = [&](int warpgroups, int64_t least_tiles) {
    const auto config = on_warpgroups(warpgroups, task, profile);
    if (!config) return;
    const Dim whole_tiles = task.batch * config->across() *
                            floor_div(task.m + config->tile_m() / 2 - 1, config->tile_m());
    ranking.push_back({*config, {whole_tiles, least_tiles}});
  };
  if (std::max(task.key_depth, task.value_depth) <= 64 && task.parts.scale &&
      !task.parts.has_key_range()) {
    // Shallow heads wait for the softmax. A third warpgroup adds half the work in a quarter more
    // time.
    const auto rounds = [&](int tile_m) {
      return ceil_div(task.batch * ceil_div(task.m, tile_m), profile.workers);
    };
    if (const auto config = on_warpgroups(3, task, profile))
      ranking.push_back({*config, {4 * rounds(128) - 5 * rounds(config->tile_m()), 1}});
  }
  if (task.key_depth <= rt::most_attention_columns) add(2, profile.workers / 2 + 1);
  add(1, profile.workers / 4);
  return ranking;
}

Ranking<rt::AttentionConfig> rank_attentions(const AttentionTask& task,
                                             const DeviceProfile& profile) {
  const auto fitted = [&](int warps_m, int warps_n, int warp_keys) {
    constexpr int64_t static_bytes = 1024;
    rt::AttentionConfig config{static_cast<int>(size_of(task.q.dtype)),
                               static_cast<int>(task.key_depth),
                               static_cast<int>(task.value_depth),
                               warps_m,
                               warps_n,
                               covering(ceil_div(task.n, warps_n), 16, warp_keys)};
    const auto shrink = [&](int& size, int least) {
      while (config.shared_bytes() + static_bytes > profile.gpu.shared_bytes && size > least)
        size /= 2;
    };
    shrink(config.warp_keys, 16);
    shrink(config.warps_n, 1);
    shrink(config.warps_m, 1);
    shrink(config.warp_keys, 8);  // Only the deepest heads of f32 come to this.
    return config;
  };
  const bool is_light =
      task.q.dtype != DType::f32 && std::max(task.key_depth, task.value_depth) <= 64;
  const rt::AttentionConfig by_queries = fitted(4, 1, is_light ? 64 : 32);
  // With few queries, the warps share them and deal out the keys.
  const Dim whole_tiles =
      task.batch * floor_div(task.m + by_queries.tile_m() / 2, by_queries.tile_m());
  return {{by_queries, {whole_tiles, profile.workers * 3 / 4}}, {fitted(1, 4, is_light ? 32 : 16)}};
}

int resident_blocks(const rt::AttentionConfig& config) {
  // Each block waits for memory several times in its short life, so others must fill the gaps.
  constexpr int threads_with_128_registers = 512;
  const bool is_light = config.element_bytes == 2 && config.warps_n == 1 &&
                        std::max(config.key_depth, config.value_depth) <= 32;
  return is_light ? threads_with_128_registers / config.threads() : 0;
}

Dim tile_count(const AttentionTask& task, const rt::WarpgroupAttentionConfig& config) {
  return task.batch * ceil_div(task.m, config.tile_m()) * config.across();
}

Dim tile_count(const AttentionTask& task, const rt::AttentionConfig& config) {
  return task.batch * ceil_div(task.m, config.tile_m()) *
         rt::ceil_div(task.value_depth, config.result_columns());
}

}  // namespace ingot::cuda
