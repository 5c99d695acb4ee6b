#include "backends/cuda/config_text.h"

#include "graph/format.h"

namespace ingot::cuda {

std::string to_text(const rt::SweepConfig& config) {
  return fmt::format("SweepConfig{{.width = {}, .unroll = {}, .row_group = {}}}", config.width,
                     config.unroll, config.row_group);
}

std::string to_text(const rt::RowFoldConfig& config) {
  return fmt::format("RowFoldConfig{{.width = {}, .unroll = {}, .row_threads = {}}}", config.width,
                     config.unroll, config.row_threads);
}

std::string to_text(const rt::ColumnFoldConfig& config) {
  return fmt::format("ColumnFoldConfig{{.width = {}, .unroll = {}, .strip_threads = {}}}",
                     config.width, config.unroll, config.strip_threads);
}

std::string to_text(const rt::SmallNkConfig& config) {
  return fmt::format("SmallNkConfig{{.k = {}, .n = {}, .threads = {}, .thread_rows = {}}}",
                     config.k, config.n, config.threads, config.thread_rows);
}

std::string to_text(const rt::NarrowProductConfig& config) {
  return fmt::format(
      "NarrowProductConfig{{.tile_m = {}, .tile_n = {}, .warps = {}, .unroll = {}, "
      ".b_is_packed = {}}}",
      config.tile_m, config.tile_n, config.warps, config.unroll, config.b_is_packed);
}

std::string to_text(const rt::TiledProductConfig& config) {
  return fmt::format(
      "TiledProductConfig{{.element_bytes = {}, .tile_m = {}, .tile_n = {}, .tile_k = {}, "
      ".warps_m = {}, .warps_n = {}, .stages = {}, .a_along_k = {}, .b_along_k = {}, "
      ".b_is_packed = {}, .is_long = {}, .uses_tf32 = {}}}",
      config.element_bytes, config.tile_m, config.tile_n, config.tile_k, config.warps_m,
      config.warps_n, config.stages, config.a_along_k, config.b_along_k, config.b_is_packed,
      config.is_long, config.uses_tf32);
}

std::string to_text(const rt::WarpgroupProductConfig& config) {
  const auto lines = [](rt::PanelLines kind) {
    return kind == rt::PanelLines::along_k ? "along_k" : "across_k";
  };
  const std::string mapped =
      config.b_lines == rt::PanelLines::packed
          ? ""
          : fmt::format(", .a_lines = PanelLines::{}, .b_lines = PanelLines::{}",
                        lines(config.a_lines), lines(config.b_lines));
  return fmt::format(
      "WarpgroupProductConfig{{.tile_m = {}, .tile_n = {}, .stages = {}, .splits = {}, .teams = "
      "{}{}{}{}}}",
      config.tile_m, config.tile_n, config.stages, config.splits, config.teams,
      config.slabs > 1 ? fmt::format(", .slabs = {}", config.slabs) : "",
      config.has_outbox ? ", .has_outbox = true" : "", mapped);
}

std::string to_text(const rt::NormalizeConfig& config) {
  return fmt::format("NormalizeConfig{{.width = {}, .held = {}, .row_threads = {}}}", config.width,
                     config.held, config.row_threads);
}

std::string to_text(const rt::AttentionConfig& config) {
  return fmt::format(
      "AttentionConfig{{.element_bytes = {}, .key_depth = {}, .value_depth = {}, .warps_m = {}, "
      ".warps_n = {}, .warp_keys = {}}}",
      config.element_bytes, config.key_depth, config.value_depth, config.warps_m, config.warps_n,
      config.warp_keys);
}

std::string to_text(const rt::WarpgroupAttentionConfig& config) {
  return fmt::format(
      "WarpgroupAttentionConfig{{.key_depth = {}, .value_depth = {}, .warpgroups = {}, "
      ".tile_n = {}, .columns = {}, .query_stages = {}, .stages = {}, .copies_by_threads = {}}}",
      config.key_depth, config.value_depth, config.warpgroups, config.tile_n, config.columns,
      config.query_stages, config.stages, config.copies_by_threads);
}

std::string to_text(const rt::GroupNormConfig& config) {
  return fmt::format("GroupNormConfig{{.width = {}, .group = {}, .strip = {}, .unroll = {}}}",
                     config.width, config.group, config.strip, config.unroll);
}

std::string to_text(const rt::ChainConfig& config) {
  return fmt::format("ChainConfig{{.tile_rows = {}, .constant_bytes = {}, .row_bytes = {}}}",
                     config.tile_rows, config.constant_bytes, config.row_bytes);
}

std::string to_text(RowTask::Kind kind) {
  constexpr std::array names{"softmax", "log_softmax", "layer_norm", "rms_norm"};
  return fmt::format("RowKind::{}", names.at(static_cast<size_t>(kind)));
}

std::string candidate_name(const ProductConfig& config) {
  if (const auto* c = std::get_if<rt::WarpgroupProductConfig>(&config)) {
    return fmt::format("warpgroups {}x{}, {} stages, K over {} blocks{}", c->tile_m, c->tile_n,
                       c->stages, c->splits,
                       c->slabs > 1   ? ", in turns of two slabs"
                       : c->teams > 1 ? ", in turns"
                                      : "");
  }
  if (const auto* c = std::get_if<rt::TiledProductConfig>(&config)) {
    return fmt::format("tiled {}x{}x{}, {} warps, {} stages", c->tile_m, c->tile_n, c->tile_k,
                       c->warps_m * c->warps_n, c->stages);
  }
  const auto& c = std::get<rt::NarrowProductConfig>(config);
  return fmt::format("narrow {}x{}, K over {} warps, unroll {}", c.tile_m, c.tile_n, c.warps,
                     c.unroll);
}

std::string candidate_name(const RowFold& fold) {
  return fmt::format("{} threads a row, unroll {}{}", fold.config.row_threads, fold.config.unroll,
                     fold.slices == 1 ? "" : ", sliced");
}

std::string candidate_name(const ColumnFold& fold) {
  return fmt::format("{} threads a strip, unroll {}{}", fold.config.strip_threads,
                     fold.config.unroll, fold.slices == 1 ? "" : ", sliced");
}

}  // namespace ingot::cuda
