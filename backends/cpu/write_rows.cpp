// Kernels that normalise rows: softmax, the norms and attention.
#include "backends/cpu/register_tiles.h"
#include "backends/cpu/write_kernels.h"
#include "backends/source/cpp_text.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cpu {

Written write_kernel(KernelWriter& out, const RowTask& task, const DeviceProfile& /*profile*/) {
  constexpr std::array kernels{"softmax<Softmax::plain>", "softmax<Softmax::logarithmic>",
                               "norm<Norm::layer>", "norm<Norm::rms>"};
  const bool is_norm =
      task.kind == RowTask::Kind::layer_norm || task.kind == RowTask::Kind::rms_norm;
  const std::string input = out.input("x", task.input), sink = out.sink(task.sink);
  out.line("{}(executor.pool, {}, {}, {}{}, {});", kernels.at(static_cast<size_t>(task.kind)),
           out.size(task.rows), out.size(task.length),
           is_norm ? cpp_number(task.epsilon, DType::f32) + ", " : "", input, sink);
  return {{"rows.h"}, ""};
}

Written write_kernel(KernelWriter& out, const AttentionTask& task, const DeviceProfile& profile) {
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
  const int64_t block_keys = std::max<int64_t>(most_keys / tile_n, 1) * tile_n;

  Access keys = task.k;
  std::swap(keys.rows, keys.columns);
  const std::string q = out.input("q", task.q), k = out.input("k", keys),
                    v = out.input("v", task.v);
  const std::string scores = out.scores(task), sink = out.sink(task.sink);
  out.line(
      "constexpr AttentionConfig config{{.key_depth = {}, .value_depth = {}, .tile_m = {}, .tile_n "
      "= {},\n      .block_keys = {}, .zeroes_nan = {}}};",
      task.key_depth, task.value_depth, tile_m, tile_n, block_keys, task.zeroes_nan);
  out.line("attention<config>(executor.pool, {}, {}, {}, {}, {}, {}, {}, {});",
           out.size(task.batch), out.size(task.m), out.size(task.n), q, k, v, scores, sink);
  return {{"attention.h"},
          fmt::format("tile {}x{}, blocks of {} keys", tile_m, tile_n, block_keys)};
}

}  // namespace ingot::cpu
