// Products, and the packing of their weights.
#include "backends/cuda/lowering.h"
#include "backends/cuda/product_maps.h"
#include "backends/cuda/product_pair.h"
#include "backends/source/cpp_text.h"
#include "plan/packing.h"

namespace ingot::cuda {
namespace {

/// As [batch, N, K].
Recipe read_weights(const ProductProblem& task, const Access& b, const Plan& plan) {
  const Extents shape = evaluate(shape_of_b(task), {});
  if (task.is_fp8) {
    const Recipe bytes = plan.read_constant(b, {1, shape[1], 2 * shape[2]}).value();
    return Recipe(Recipe::Reinterpret{}, DType::u16, {bytes.size() / 2},
                  {bytes.reshaped({bytes.size()})})
        .reshaped(shape);
  }
  if (task.ragged_channels == 0) return plan.read_constant(b, shape).value();
  const int64_t padded = task.padded_channels(), taps = shape[2] / padded;
  return plan.read_constant(b, {1, shape[1], taps * task.ragged_channels})
      .value()
      .reshaped({shape[1], taps, task.ragged_channels})
      .padded(2, padded)
      .reshaped(shape);
}

/// [batch, N, K] in a PanelLayout.
Recipe in_panels(const Recipe& rows) {
  constexpr rt::PanelLayout tile{rt::PanelLayout::row_group, rt::PanelLayout::depth};
  return shuffled(in_tiles(rows, tile.n, tile.k, TileOrder::down_columns),
                  rt::vector_bytes / size_of(rows.dtype()),
                  std::bind_front(&rt::PanelLayout::offset, tile, 0));
}

void declare_a(const ProductProblem& task, KernelWriter& writer) {
  if (!task.is_fp8) return static_cast<void>(writer.input("a", task.a));
  writer.declare("a", fmt::format("view(reinterpret_cast<const Float8Pair*>({}), 0_c, {}, 1_c)",
                                  writer.input_pointer("a_data", task.a.buffer, task.a.offset),
                                  writer.size(task.k)));
}

/// Declares `norms` if there are any.
void declare_norms(const ProductTask& task, KernelWriter& writer) {
  std::string before = "NoStatistics{}", after = "NoRecorder{}";
  if (const std::optional<FoldedNorm>& norm = task.norm_before) {
    before = writer.declare(
        "statistics",
        fmt::format("RowStatistics<{}, {}>{{{}, {}, {}, statistics_table<config>()}}", norm->length,
                    norm->is_centred, writer.input_pointer("moments", norm->moments),
                    writer.size(task.m), cpp_number(norm->epsilon, DType::f32)));
  }
  if (task.recorded_moments) {
    after = fmt::format("MomentRecorder{{{}, {}}}",
                        writer.output_pointer("new_moments", *task.recorded_moments),
                        writer.size(task.m));
  }
  if (task.norm_before || task.recorded_moments)
    writer.declare("norms", fmt::format("folded_norms({}, {})", before, after));
}

std::string declare_operand(const ProductProblem& task, const std::string& name,
                            const Access& operand, KernelWriter& writer) {
  if (task.norm_before && operand.buffer == task.norm_before->moments)
    return writer.declare(name, fmt::format("row_statistic<{}>(statistics)", operand.offset == 1));
  const Access* const ahead = operand_read_ahead(task);
  if (!ahead || *ahead != operand) return writer.input(name, operand);
  return writer.declare(name, fmt::format("read_ahead({})", writer.input_view(name, operand)));
}

void declare_paired_sink(const Sink& sink, const KernelWriter::DeclareOperand& declare_operand,
                         KernelWriter& writer) {
  std::vector<std::string> inputs{"of_pairs<0>(acc)", "of_pairs<1>(acc)"};
  for (const Access& access : sink.operands) {
    inputs.push_back(
        fmt::format("at.load({})", declare_operand(fmt::format("e{}", inputs.size()), access)));
  }
  writer.function("epilogue", sink.epilogue, inputs);
  writer.output("y", sink.output);
  writer.declare("sink", "paired_sink(epilogue, y)");
}

class ProductLaunch {
 public:
  ProductLaunch(const ProductProblem& task, KernelWriter& writer, const DeviceProfile& profile)
      : task_(task), writer_(writer), profile_(profile) {}

  Launch operator()(const rt::SmallNkConfig& config) const {
    return {"small_nk.cuh", to_text(config),
            fmt::format("small_nk<config>({}, a, b, y, sink)", writer_.size(task_.m)),
            config.threads, ceil_div(task_.m, config.rows())};
  }

  Launch operator()(const rt::NarrowProductConfig& config) const {
    return in_tiles("narrow_product", config, "a, b, y");
  }

  Launch operator()(const rt::TiledProductConfig& config) const {
    Launch launch = in_tiles("tiled_product", config, "a, b, y");
    launch.shared_bytes = config.shared_bytes();
    return launch;
  }

  Launch operator()(const rt::WarpgroupProductConfig& config) {
    std::vector<std::string> maps;
    const auto with_map = [&](const std::string& view, const std::optional<std::string>& map) {
      if (!map) return view;
      maps.push_back(*map);
      return fmt::format("with_map({}, maps.all[{}])", view, maps.size() - 1);
    };
    const bool is_packed = !needs_maps(config);
    const std::string a = with_map(is_packed && !task_.has_patches
                                       ? matrix_rows("a", task_.k, task_.a)
                                       : "a",
                                   maps_.of_a(config)),
                      b = with_map("b", maps_.of_b(config)), y = with_map("y", maps_.of_y(config));
    // Only many tiles outgrow the cache.
    const bool may_turn = config.splits == 1 && config.teams * config.tile_m >= 128;
    Launch launch = in_tiles(is_packed ? "warpgroup_product" : "mapped_product", config,
                             fmt::format("{}, {}, {}", a, b, y),
                             fmt::format("{{{}, {}}}, ", writer_.size(task_.batch),
                                         may_turn ? writer_.runs_backwards() : "0"));
    launch.row_maps = maps;
    launch.needs_maps = !is_packed;
    launch.blocks = block_count(task_, config, profile_);
    launch.shared_bytes = config.shared_bytes();
    launch.cluster_blocks = config.splits;
    launch.is_large = true;
    launch.resident_blocks = resident_blocks(config, profile_);
    return launch;
  }

 private:
  template <class Config>
  Launch in_tiles(const std::string& kernel, const Config& config, const std::string& tensors,
                  const std::string& walk = "") const {
    return {kernel + ".cuh", to_text(config),
            fmt::format("{}<config>({}{{{}}}, {}, sink{})", kernel, walk,
                        writer_.sizes({task_.m, task_.n, task_.k}), tensors,
                        task_.norm_before || task_.recorded_moments ? ", norms" : ""),
            config.threads(), tile_count(task_, config.tile_m, config.tile_n)};
  }

  const ProductProblem& task_;
  KernelWriter& writer_;
  const DeviceProfile& profile_;
  ProductMaps maps_{task_, writer_};
};

}  // namespace

std::string b_operand(const ProductProblem& task, KernelWriter& writer) {
  const Access b = transposed(task.b);
  if (!task.b_is_packed()) return writer.input_view("b", b);

  Plan& plan = writer.plan();
  const Recipe rows = read_weights(task, b, plan);
  const int64_t batch = rows.shape()[0], n = rows.shape()[1], k = rows.shape()[2];
  if (task.packing == Packing::panels) {
    const BufferId packed = plan.add_constant(in_panels(rows));
    return fmt::format("panels({}, {}, {})", writer.input_pointer("b_data", packed), n, k);
  }
  constexpr int64_t sector_bytes = 32;
  const int64_t sector = sector_bytes / size_of(b.dtype), pitch = rt::ceil_div(k, sector) * sector;
  const BufferId packed = plan.add_constant(rows.padded(2, pitch));
  return writer.input_view(
      "b",
      {packed, b.dtype, 0, {{{batch, batch == 1 ? 0 : n * pitch}}}, {{{n, pitch}}}, {{{k, 1}}}});
}

LoweredTask lower_product(const ProductProblem& problem, KernelWriter& writer,
                          const DeviceProfile& profile) {
  writer.declare("b", b_operand(problem, writer));
  declare_norms(problem, writer);
  const auto declare = [&](const std::string& name, const Access& operand) {
    return declare_operand(problem, name, operand, writer);
  };
  if (problem.is_paired)
    declare_paired_sink(problem.sink, declare, writer);
  else
    writer.sink(problem.sink, declare);
  ProductLaunch launch(problem, writer, profile);
  return {alternatives(
      tuned(writer.choices(), rival_products(problem, profile), rank_products(problem, profile),
            candidate_name),
      [&](const ProductConfig& config) { return std::vector{std::visit(launch, config)}; },
      needs_maps)};
}

LoweredTask lower(const ProductTask& task, KernelWriter& writer, const DeviceProfile& profile) {
  const ProductProblem problem = as_problem(task, writer.plan(), profile);
  declare_a(problem, writer);
  return lower_product(problem, writer, profile);
}

std::optional<LoweredTask> lower_pair(const Step& step, KernelWriter& writer,
                                      const DeviceProfile& profile) {
  Plan& plan = writer.plan();
  if (!runs_as_pair(step, plan)) return std::nullopt;
  const Task& first = step.earlier_tasks.front();
  const auto& second = std::get<ProductTask>(step.task);
  const ProductProblem problem = as_problem(std::get<ProductTask>(first), second, plan, profile);
  declare_a(problem, writer);
  return lower_product(problem, writer, profile);
}

}  // namespace ingot::cuda
