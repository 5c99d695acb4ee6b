#include "backends/cpu/register_tiles.h"
#include "backends/cpu/write_kernels.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cpu {
namespace {

struct AttentionTiles {
  int64_t tile_m, tile_n, block_keys;

  std::string text(const AttentionTask& task) const {
    return fmt::format(
        "AttentionConfig{{.key_depth = {}, .value_depth = {}, .tile_m = {}, .tile_n = {},\n      "
        ".block_keys = {}, .zeroes_nan = {}}}",
        task.key_depth, task.value_depth, tile_m, tile_n, block_keys, task.zeroes_nan);
  }
};

AttentionTiles tiles_for_panels(const AttentionTask& task, const DeviceProfile& profile) {
  // Wider panels would be mostly padding for short sequences and small heads.
  constexpr int float_bytes = 4, most_columns = 32;
  const Packs packs(profile);
  const int vectors = std::min(packs.best_tile_vectors(), most_columns / packs.lanes);
  const int64_t tile_m = packs.tile_rows(vectors), tile_n = int64_t{vectors} * packs.lanes;
  // Keys and values take three eighths of L2, and a tile's weights half of L1.
  const int64_t key_bytes =
      (task.key_depth + rt::ceil_div(task.value_depth, tile_n) * tile_n) * float_bytes;
  const int64_t most_keys =
      std::min({std::min(profile.l2_bytes, rt::ThreadPool::scratch_bytes) * 3 / 8 / key_bytes,
                profile.l1_bytes / 2 / (tile_m * float_bytes), int64_t{1024}});
  return {tile_m, tile_n, std::max<int64_t>(most_keys / tile_n, 1) * tile_n};
}

AttentionTiles tiles_in_place(const AttentionTask& task, const Packs& packs) {
  constexpr int64_t most_rows = 4, most_vectors = 8, block_keys = 128;
  int64_t rows = std::min(task.group, most_rows);
  while (task.group % rows != 0) --rows;
  return {rows, std::clamp<int64_t>((packs.count - 4) / rows, 1, most_vectors) * packs.lanes,
          block_keys};
}

/// Declares `scores` and `range`.
void declare_scores(KernelWriter& out, const AttentionTask& task) {
  const std::vector<std::string> inputs = out.score_inputs(task);
  out.function("scores", task.scores, inputs);
  std::string bounds;
  if (task.parts.has_key_range()) {
    bounds = out.function("first_key", task.parts.first_key, inputs) + ", ";
    bounds += out.function("end_key", task.parts.end_key, inputs);
  }
  out.declare("range", fmt::format("key_range<{}>({})", task.parts.may_hide_by_operands, bounds));
}

}  // namespace

Written write_kernel(KernelWriter& out, const AttentionTask& task, const DeviceProfile& profile) {
  constexpr int64_t few_queries = 2;
  const AttentionTask grouped = task.with_groups_as_rows();
  Access keys = grouped.k;
  std::swap(keys.rows, keys.columns);
  out.input("q", grouped.q);
  out.input("k", keys);
  out.input("v", grouped.v);
  declare_scores(out, grouped);
  out.sink(grouped.sink);
  const std::string arguments = fmt::format("executor.pool, {}, q, k, v, range, scores, sink",
                                            out.sizes({grouped.batch, grouped.m, grouped.n}));

  Written written;
  if (!provably_lt(few_queries, task.m) && task.k.columns.is_dense() && task.v.columns.is_dense()) {
    const Packs packs(profile);
    const AttentionTiles tiles = tiles_in_place(grouped, packs);
    const Dim parts = task.batch * min(task.m, few_queries) * ceil_div(task.n, tiles.block_keys);
    const std::string room =
        out.scratch("parts", DType::f32,
                    parts * (2 + rt::ceil_div(task.value_depth, packs.lanes)) * packs.lanes);
    const std::string call =
        fmt::format("attention_in_place<{}>({}, {});", tiles.text(grouped), arguments, room);
    written = {{"attention_in_place.h"}, fmt::format("in place, {} rows at a time", tiles.tile_m)};
    if (provably_le(task.m, few_queries)) return out.line("{}", call), written;
    out.line("if ({} <= {})\n    return {}", out.size(task.m), few_queries, call);
    written.config = fmt::format("M<={}: {}; ", few_queries, written.config);
  }
  const AttentionTiles tiles = tiles_for_panels(task, profile);
  out.line("attention<{}>({});", tiles.text(task), arguments);
  written.headers.insert("attention.h");
  written.config +=
      fmt::format("tile {}x{}, blocks of {} keys", tiles.tile_m, tiles.tile_n, tiles.block_keys);
  return written;
}

}  // namespace ingot::cpu
