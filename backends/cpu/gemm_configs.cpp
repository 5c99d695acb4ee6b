#include "backends/cpu/gemm_configs.h"

#include <bit>

#include "backends/cpu/kernels/sum_limits.h"
#include "backends/cpu/register_tiles.h"

namespace ingot::cpu {
namespace {

constexpr int64_t float_bytes = 4;
using rt::longest_sum;
constexpr int64_t most_block_rows = 192;

struct Caches {
  int64_t l1, l2;
};

int64_t round_down(int64_t value, int64_t multiple) {
  return std::max(value / multiple, int64_t{1}) * multiple;
}

/// The fewest equal blocks of at most `most`, so that the last is no sliver.
int64_t even_block(const Dim& size, int64_t most, int64_t multiple) {
  if (!size.is_static()) return round_down(most, multiple);
  const int64_t blocks = std::max<int64_t>(rt::ceil_div(size.value(), most), 1);
  return std::max(rt::ceil_div(size.value(), blocks * multiple), int64_t{1}) * multiple;
}

GemmBlocking blocking_for(const ProductTask& task, Caches caches, int tile_m, int tile_n) {
  // A tile's rows of A take three quarters of L1. Half of the scratch is for a panel.
  const int64_t half_scratch = rt::ThreadPool::scratch_bytes / 2;
  int64_t most_k = caches.l1 * 3 / 4 / (tile_m * float_bytes);
  // The blocks' results make a running sum too.
  if (const std::optional<int64_t> rows = resident_panel_rows(tile_n, caches.l1);
      rows && tile_m > 1 && provably_le(task.k, *rows * longest_sum))
    most_k = *rows;
  most_k = std::min({most_k, longest_sum, half_scratch / (tile_n * float_bytes)});
  const int64_t block_k = even_block(task.k, round_down(most_k, 4), 4);
  if (tile_m == 1) return {tile_m, tile_n, 1, tile_n, block_k};
  // A block of A takes three eighths of L2; two panels and the partial sums take a quarter each.
  const int64_t block_m =
      round_down(std::min(caches.l2 * 3 / 8 / (block_k * float_bytes), most_block_rows), tile_m);
  const int64_t block_n =
      round_down(std::min(caches.l2 / 4, half_scratch) / (block_m * float_bytes), tile_n);
  return {tile_m, tile_n, block_m, provably_le(task.k, block_k) ? tile_n : block_n, block_k};
}

int tallest_tile(const ProductTask& task, Packs packs, int vectors) {
  return static_cast<int>(std::clamp<int64_t>(task.m.range().max, 1, packs.tile_rows(vectors)));
}

int usual_vectors(const ProductTask& task, Packs packs) {
  const uint64_t needed = rt::ceil_div(task.n.range().max, packs.lanes);
  return static_cast<int>(std::min<uint64_t>(std::bit_ceil(needed), packs.best_tile_vectors()));
}

/// The values of M, if any, for `InPlace`.
std::optional<Range> rows_for_b_in_place(const ProductTask& task, const Plan& plan,
                                         const DeviceProfile& profile) {
  constexpr int64_t least_packs = 8;
  const bool runs_along_n = task.b.columns.stride() == 1;
  const bool takes_dots = task.b.rows.stride() == 1 && task.a.columns.stride() == 1;
  const int64_t most_rows = runs_along_n ? rt::most_rows_in_place : 4;
  if (has_constant_b(task, plan) || !(runs_along_n || takes_dots) ||
      task.m.range().min > most_rows ||
      provably_lt(runs_along_n ? task.n : task.k, least_packs * Packs(profile).lanes))
    return std::nullopt;
  return Range{task.m.range().min, most_rows};
}

bool suits_blas(const ProductTask& task) {
  // Each matrix is dense along one side, and its other stride spans that side.
  const auto is_matrix = [](const IndexMap& dense, const Dim& length, const IndexMap& other) {
    return dense.stride() == 1 && other.is_linear() && provably_le(length, other.stride()) &&
           provably_le(other.stride(), INT32_MAX);
  };
  const bool a_suits =
      task.m == 1 ? task.a.columns.stride() == 1 : is_matrix(task.a.columns, task.k, task.a.rows);
  return task.a.dtype == DType::f32 && task.b.dtype == DType::f32 && task.batch == 1 &&
         provably_le(task.n * task.k, INT32_MAX) && a_suits &&
         (is_matrix(task.b.columns, task.n, task.b.rows) ||
          is_matrix(task.b.rows, task.k, task.b.columns));
}

}  // namespace

std::string to_string(rt::Sharing sharing) {
  constexpr std::array names{"best", "alone", "everyone", "rows", "columns"};
  return names.at(static_cast<size_t>(sharing));
}

std::string to_string(const GemmBlocking& b) {
  return fmt::format("tile {}x{}, block {}x{}x{}{}", b.tile_m, b.tile_n, b.block_m, b.block_n,
                     b.block_k,
                     b.sharing == rt::Sharing::best ? "" : ", threads: " + to_string(b.sharing));
}

bool has_constant_b(const ProductTask& task, const Plan& plan) {
  const bool is_repeated =
      std::ranges::count(task.b.batches.axes, Dim(0), &IndexMap::Axis::stride) > 0;
  return plan.is_constant(task.b) && is_static({task.batch, task.k, task.n}) && !is_repeated;
}

std::string candidate_name(const GemmConfig& config) {
  if (const auto* blocking = std::get_if<GemmBlocking>(&config)) return to_string(*blocking);
  return std::string(std::holds_alternative<Blas>(config) ? blas_config : "B in place");
}

GemmBlocking usual_blocking(const ProductTask& task, const DeviceProfile& profile) {
  const Packs packs(profile);
  const int vectors = usual_vectors(task, packs);
  return blocking_for(task, {profile.l1_bytes, profile.l2_bytes},
                      tallest_tile(task, packs, vectors), vectors * packs.lanes);
}

Ranking<GemmConfig> rank_gemm(const ProductTask& task, const Plan& plan,
                              const DeviceProfile& profile) {
  const GemmBlocking usual = usual_blocking(task, profile);
  if (const std::optional<Range> few_rows = rows_for_b_in_place(task, plan, profile))
    return {{InPlace{}, {task.m, few_rows->min, few_rows->max}}, {usual}};
  if (task.m.range().max <= 1) return {{usual}};
  return {
      {blocking_for(task, {profile.l1_bytes, profile.l2_bytes}, 1, usual.tile_n), {task.m, 1, 1}},
      {usual}};
}

Ranking<GemmConfig> gemm_rivals(const ProductTask& task, const Plan& plan,
                                const DeviceProfile& profile) {
  constexpr int least_registers = 16;
  constexpr int64_t kib = 1024;
  constexpr Caches common{32 * kib, 512 * kib};
  constexpr Range one_row{1, 1}, few_rows{2, 8}, several_rows{2, max_size}, many_rows{33, max_size};
  Packs packs(profile);
  packs.count = std::max(packs.count, least_registers);
  const int width = packs.lanes, vectors = usual_vectors(task, packs),
            tile_m = tallest_tile(task, packs, vectors);

  Ranking<GemmConfig> rivals;
  const auto add = [&](Range m, Caches caches, int rows, int tile_vectors,
                       rt::Sharing sharing = rt::Sharing::best) {
    GemmBlocking blocking = blocking_for(task, caches, rows, tile_vectors * width);
    blocking.sharing = sharing;
    const Condition suits{task.m, m.min, m.max};
    const auto is_same = [&](const auto& other) {
      return std::get<GemmBlocking>(other.config) == blocking;
    };
    if (!suits.never_holds() && std::ranges::none_of(rivals, is_same))
      rivals.push_back({blocking, suits});
  };
  for (const rt::Sharing sharing : {rt::Sharing::best, rt::Sharing::alone, rt::Sharing::everyone}) {
    add(one_row, common, 1, vectors, sharing);
    add(several_rows, common, tile_m, vectors, sharing);
  }
  for (const rt::Sharing sharing : {rt::Sharing::rows, rt::Sharing::columns})
    add(several_rows, common, tile_m, vectors, sharing);
  add(few_rows, common, std::min(tile_m, 4), vectors);
  for (const int64_t l1 : {8 * kib, 32 * kib, 64 * kib}) {
    for (const int64_t l2 : {128 * kib, 512 * kib, 2048 * kib})
      add(many_rows, {l1, l2}, tile_m, vectors);
  }
  // Panels of another width are a second copy of the weights, unless they serve every run.
  constexpr int64_t most_copied_weights = 64 * kib;
  if (!has_constant_b(task, plan) || is_static({task.batch, task.m}) ||
      provably_le(task.batch * task.k * task.n, most_copied_weights)) {
    for (int other = 2; other <= 3 && !provably_le(task.n, (other - 1) * width); ++other)
      add(several_rows, common, tallest_tile(task, packs, other), other);
    if (!provably_le(task.n, 3 * width)) add(one_row, common, 1, 4);
  }
  if (suits_blas(task)) rivals.push_back({Blas{}});
  return rivals;
}

std::vector<Candidate> candidates(const Step& step, const Plan& plan, const DeviceProfile& profile,
                                  bool allow_blas) {
  const auto* task = std::get_if<ProductTask>(&step.task);
  if (!task || is_integer(task->a.dtype)) return {};
  std::vector<Candidate> list;
  // The ranges are of M, which need not be the size that the search goes by.
  for (const auto& [config, suits] : gemm_rivals(*task, plan, profile)) {
    if (allow_blas || !std::holds_alternative<Blas>(config))
      list.push_back({candidate_name(config), task->m.is_static() ? Range{} : suits.range()});
  }
  return list;
}

}  // namespace ingot::cpu
