#include "backends/cuda/attention_choices.h"
#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

/// Whether all queries of a batch have the same stored mask, as with padding.
bool masks_keys_alone(const AttentionTask& task) {
  return task.parts.mask &&
         std::ranges::all_of(task.parts.mask->is_open.instructions(), [&](const Instruction& step) {
           return step.kind != Instruction::Kind::input ||
                  (step.input > 0 && task.score_operands[step.input - 1].rows.is_constant());
         });
}

/// Declares `scores`, `range`, and the `open_scores` that hold within it.
void declare_scores(const AttentionTask& task, KernelWriter& writer) {
  const ScoreParts& parts = task.parts;
  const std::vector<std::string> inputs = writer.score_inputs(task);
  writer.function("scores", task.scores, inputs);
  if (parts.scale)
    writer.declare("open_scores",
                   fmt::format("ScaledScores{{{}}}", cpp_number(*parts.scale, DType::f32)));
  else if (parts.mask && masks_keys_alone(task))
    writer.declare("open_scores",
                   fmt::format("scaled_where({}, {})", cpp_number(parts.mask->scale, DType::f32),
                               writer.function("is_open", parts.mask->is_open, inputs)));
  else
    writer.function("open_scores", parts.within, inputs);
  if (parts.has_key_range()) {
    writer.function("first_key", parts.first_key, inputs);
    writer.function("end_key", parts.end_key, inputs);
  }
  writer.declare("range", parts.has_key_range() ? "key_range(first_key, end_key)" : "AllKeys{}");
}

Launch on_warpgroups(const AttentionTask& task, const rt::WarpgroupAttentionConfig& config,
                     KernelWriter& writer, const DeviceProfile& profile) {
  return {.header = "warpgroup_attention.cuh",
          .config = to_text(config),
          .call = fmt::format(
              "warpgroup_attention<config, {}>({{{}}}, maps, q, k, v, range, open_scores, y, sink)",
              task.zeroes_nan, writer.sizes({task.batch, task.m, task.n})),
          .threads = config.threads(),
          .blocks = min(tile_count(task, config), profile.workers),
          .shared_bytes = config.shared_bytes(),
          .resident_blocks = 1,
          .row_maps =
              {map_matrices("q_data", task.q, task.m, config.key_depth, config.tile_m(), writer),
               map_matrices("k_data", task.k, task.n, config.key_depth, config.tile_n, writer),
               map_matrices("v_data", task.v, task.n, config.value_depth, config.tile_n, writer)},
          .needs_maps = true,
          .is_large = true};
}

Launch on_warps(const AttentionTask& task, const rt::AttentionConfig& config,
                KernelWriter& writer) {
  return {.header = "attention.cuh",
          .config = to_text(config),
          .call = fmt::format("attention<config, {}>({}, q, k, v, range, scores, y, sink)",
                              task.zeroes_nan, writer.sizes({task.m, task.n})),
          .threads = config.threads(),
          .blocks = tile_count(task, config),
          .shared_bytes = config.shared_bytes(),
          .resident_blocks = resident_blocks(config)};
}

/// Whether the scores show a first key, or an end that may lie far before the last.
bool may_skip_many_keys(const AttentionTask& task, const Plan& plan) {
  const ScoreParts& parts = task.parts;
  if (!parts.has_key_range()) return false;
  const bool is_fixed_size = std::ranges::any_of(
      plan.states, [](const StateLayout& state) { return state.is_in_place && !state.axis; });
  return is_fixed_size || parts.first_key.instructions().size() > 1;
}

}  // namespace

std::optional<Shortcut> few_queries_shortcut(const AttentionTask& given, const Plan& plan,
                                             const DeviceProfile& profile) {
  constexpr int64_t deepest = 256, static_bytes = 48 << 10, usual_rows = 8;
  const AttentionTask task = given.with_groups_as_rows();
  const int64_t queries = std::max<int64_t>(usual_rows / task.group, 1),
                rows = queries * task.group;
  if (plan.states.empty() || !is_narrow_float(task.q.dtype) ||
      rows > rt::FewQueriesConfig::most_rows || provably_lt(queries, given.m) ||
      std::max(task.key_depth, task.value_depth) > deepest || task.key_depth % 8 != 0 ||
      task.value_depth % 8 != 0)
    return std::nullopt;
  rt::FewQueriesConfig config{static_cast<int>(task.key_depth), static_cast<int>(task.value_depth),
                              static_cast<int>(rows), 8, profile.has_warpgroups() ? 8 : 1};
  while ((config.warps + config.splits) * rows * (task.value_depth + 2) * 4 > static_bytes)
    (config.warps >= config.splits ? config.warps : config.splits) /= 2;
  const auto lower = [=, skips = may_skip_many_keys(task, plan)](KernelWriter& writer) {
    writer.input("q", task.q);
    writer.input("k", task.k);
    writer.input("v", task.v);
    declare_scores(task, writer);
    writer.sink(task.sink);
    return one_launch({.header = "few_queries.cuh",
                       .config = fmt::format("FewQueriesConfig{{.key_depth = {}, .value_depth = "
                                             "{}, .rows = {}, .warps = {}, .splits = {}}}",
                                             config.key_depth, config.value_depth, config.rows,
                                             config.warps, config.splits),
                       // Asking for the range delays the first loads.
                       .call = fmt::format("few_queries<config, {}>({}, q, k, v, {}, scores, sink)",
                                           task.zeroes_nan, writer.sizes({task.m, task.n}),
                                           skips ? "range" : "AllKeys{}"),
                       .threads = config.threads(),
                       .blocks = task.batch * config.splits * min(task.m, 1),
                       .cluster_blocks = config.splits});
  };
  const Condition few{given.m, 0, queries};
  return Shortcut{few, lower};
}

LoweredTask lower(const AttentionTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  writer.declare("q", matrix_rows(writer.input_view("q", task.q), task.key_depth, task.q));
  writer.declare("k", matrix_rows(writer.input_view("k", task.k), task.key_depth, task.k));
  writer.declare("v", matrix_rows(writer.input_view("v", task.v), task.value_depth, task.v));
  declare_scores(task, writer);
  writer.sink(task.sink);
  LoweredTask lowered{
      alternatives(rank_warpgroup_attentions(task, profile), [&](const auto& config) {
        return std::vector{on_warpgroups(task, config, writer, profile)};
      })};
  std::ranges::copy(
      alternatives(rank_attentions(task, profile),
                   [&](const auto& config) { return std::vector{on_warps(task, config, writer)}; }),
      std::back_inserter(lowered.alternatives));
  return lowered;
}

}  // namespace ingot::cuda
