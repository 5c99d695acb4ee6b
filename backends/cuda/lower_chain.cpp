// The kernel of a step with several tasks.
#include "backends/cuda/chain.h"
#include "backends/cuda/lowering.h"
#include "backends/source/cpp_text.h"
#include "plan/packing.h"

namespace ingot::cuda {
namespace {

/// 16-bit ones lie in a FragmentLayout.
Recipe packed_weights(const ProductTask& task, const Plan& plan) {
  Recipe b = plan.read_constant(task.b, {1, task.k.value(), task.n.value()}).value();
  if (b.dtype() == DType::f32) return b;
  return in_tiles(padded_to_multiple(b.transposed({0, 2, 1}), 1, 16), 8, rt::FragmentLayout::step_k,
                  TileOrder::along_rows);
}

/// All constants as shared memory holds them.
Recipe constant_image(const Chain& chain, const Plan& plan) {
  std::multimap<int64_t, Recipe> parts;
  for (const auto& [id, offset] : chain.constant_offsets)
    parts.emplace(offset, *plan.buffers[id].recipe);
  for (const auto& [stage, offset] : chain.weight_offsets)
    parts.emplace(offset, packed_weights(std::get<ProductTask>(chain.stages[stage]), plan));
  std::vector<Recipe> words;
  for (const auto& [offset, part] : parts) {
    const int64_t element = size_of(part.dtype());
    const Recipe vectors =
        padded_to_multiple(part.reshaped({part.size()}), 0, rt::vector_bytes / element);
    words.emplace_back(Recipe::Reinterpret{}, DType::i32,
                       Extents{vectors.size() * element / size_of(DType::i32)},
                       std::vector{vectors});
  }
  const Recipe image = Recipe::join(words, 0);
  expect(image.size() * size_of(DType::i32) == chain.constant_bytes, "constants side by side");
  return image;
}

/// Declares what a stage needs, and calls it.
struct StageWriter {
  const Chain& chain;
  size_t stage;
  KernelWriter& writer;

  void operator()(const ProductTask& task) const {
    writer.input("a", task.a);
    writer.sink(task.sink);
    writer.line("tile.product<{}, {}>(a, tile.constant<{}>({}), y, sink);", task.n, task.k,
                cpp_type(task.b.dtype), chain.weight_offsets.at(stage));
  }

  void operator()(const MapTask& task) const {
    writer.source(task.source);
    writer.output("y", task.output);
    writer.line("tile.map<{}, {}>(source, y);", chain.count(task.rows), task.columns);
  }

  void operator()(const RowTask& task) const {
    writer.input("x", task.input);
    writer.sink(task.sink);
    writer.line("tile.normalize<{}, {}, {}>({}, x, y, sink);", to_text(task.kind),
                chain.count(task.rows), task.length, cpp_number(task.epsilon, DType::f32));
  }

  void operator()(const ReduceTask& task) const { fold(as_fold(task)); }
  void operator()(const ArgReduceTask& task) const { fold(as_fold(task)); }

  template <class Other>
  void operator()(const Other& /*task*/) const {
    bug("this task is no stage of a chain");
  }

  void fold(const FoldProblem& problem) const {
    // Threads share a result only while a row has too few to occupy a warp.
    const int64_t count = chain.count(problem.space.outer);
    const int team =
        covering(min(ceil_div(problem.space.length, 8), rt::warp_size / count), 1, rt::warp_size);
    declare_fold(problem, writer);
    writer.line("tile.fold<Fold, {}, {}, {}>(source, sink);", count, problem.space.length, team);
  }
};

/// The rows from which a chain of products is slower than a kernel on warpgroups for each, whose
/// results go through memory; nothing if it never is.
std::optional<int64_t> rows_that_repay_kernels(const Chain& chain, const Plan& plan,
                                               const DeviceProfile& profile) {
  const GpuTraits::Costs& cost = profile.gpu.costs;
  double gain = 0;
  for (const Task& stage : chain.stages) {
    const auto* product = std::get_if<ProductTask>(&stage);
    if (!product || product->m != chain.rows ||
        as_problem(*product, plan, profile).packing != Packing::panels)
      return std::nullopt;
    const auto n = static_cast<double>(product->n.value()),
               k = static_cast<double>(product->k.value());
    gain += 2 * n * k * cost.chain_flop - 2 * (n + k) * cost.byte;
  }
  if (gain <= 0) return std::nullopt;
  return static_cast<int64_t>(cost.kernel * static_cast<double>(chain.stages.size()) / gain);
}

/// Each task's kernel for the most rows. What the chain keeps on the chip gets memory in such runs.
Alternative one_by_one(const std::vector<Task>& tasks, const Condition& when, KernelWriter& writer,
                       const DeviceProfile& profile) {
  Alternative apart{when, {}};
  for (const Task& task : tasks) {
    Launch launch =
        lower(std::get<ProductTask>(task), writer, profile).alternatives.front().launches.front();
    launch.call = fmt::format("{{\n{}    {};\n  }}", writer.take_body(1), launch.call);
    apart.launches.push_back(launch);
    Buffer& result = writer.plan().buffers[output_of(task).buffer];
    if (result.stays_on_chip) result.count *= min(floor_div(when.size, when.least), 1);
  }
  return apart;
}

}  // namespace

LoweredTask lower_chain(const Step& step, KernelWriter& writer, const DeviceProfile& profile) {
  Plan& plan = writer.plan();
  std::vector<Task> tasks = step.earlier_tasks;
  tasks.push_back(step.task);
  for (const Task& task : tasks) {
    const auto* product = std::get_if<ProductTask>(&task);
    expect(!product || !(product->norm_before || product->recorded_moments),
           "no folded norm in a chain");
  }
  const Chain chain = as_chain(tasks, plan, profile).value();
  LoweredTask lowered;
  if (const std::optional<int64_t> least_rows = rows_that_repay_kernels(chain, plan, profile)) {
    const Condition when{chain.rows, *least_rows};
    if (!when.never_holds())
      lowered.alternatives.push_back(one_by_one(tasks, when, writer, profile));
    if (when.always_holds()) return lowered;
  }

  const std::string constants =
      writer.input_pointer("constants", plan.add_constant(constant_image(chain, plan)));
  writer.line("const ChainTile<config> tile{{first, rows}};");
  const auto type_of = [&](BufferId id) { return cpp_type(plan.buffers[id].dtype); };
  for (const auto& [id, offset] : chain.constant_offsets)
    writer.relocate(id, fmt::format("tile.constant<{}>({})", type_of(id), offset));
  for (const auto& [id, rows] : chain.held) {
    if (rows.is_fetched)
      writer.line("tile.fetch<{}>({}, {});", rows.pitch, rows.offset,
                  writer.input_pointer("fetched", id));
    writer.relocate(id,
                    fmt::format("tile.on_chip<{}>({}, {})", type_of(id), rows.offset, rows.pitch));
  }
  std::string stages = writer.take_body(1);
  for (size_t i = 0; i < chain.stages.size(); ++i) {
    std::visit(StageWriter{chain, i, writer}, chain.stages[i]);
    stages += fmt::format("    {{\n{}    }}\n", writer.take_body(2));
  }
  const std::string call =
      fmt::format("chain<config>({}, {}, [=](Index first, int rows) {{\n{}  }})",
                  writer.size(chain.rows), constants, stages);
  const auto together =
      alternatives(rank_chains(chain, profile), [&](const rt::ChainConfig& config) {
        const int resident_blocks =
            config.tile_rows < 8 ? 4 : 1;  // Small tiles stream their inputs.
        return std::vector<Launch>{{.header = "chain.cuh",
                                    .config = to_text(config),
                                    .call = call,
                                    .threads = config.threads(),
                                    .blocks = block_count(chain, config, profile),
                                    .shared_bytes = config.shared_bytes(),
                                    .resident_blocks = resident_blocks}};
      });
  std::ranges::copy(together, std::back_inserter(lowered.alternatives));
  return lowered;
}

}  // namespace ingot::cuda
