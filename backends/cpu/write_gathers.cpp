#include "backends/cpu/packing.h"
#include "backends/cpu/write_kernels.h"
#include "backends/source/cpp_text.h"

namespace ingot::cpu {
namespace {

/// Constant indices that are all in range, counted from the start, so that a run need not look.
std::optional<Access> checked_indices(Plan& plan, const GatherTask& task) {
  if (!task.count.is_static() || !task.limit.is_static()) return std::nullopt;
  const std::optional<Recipe> constant =
      plan.read_constant(task.indices, {1, task.count.value(), 1});
  if (!constant || !constant->names().empty()) return std::nullopt;
  std::vector<int64_t> positions = constant->evaluate().to_vector<int64_t>();
  for (int64_t& position : positions) {
    if (position < 0) position += task.limit.value();
    if (position < 0 || position >= task.limit.value()) return std::nullopt;
  }
  return Access{plan.add_constant(Tensor::of({task.count.value()}, positions)),
                DType::i64,
                0,
                {},
                {{{task.count, 1}}},
                {}};
}

Written write_gather_elements(KernelWriter& out, const GatherTask& task) {
  const std::string data = out.input("x", task.data), indices = out.input("indices", task.indices),
                    output = out.output("y", task.output);
  out.line("gather_elements(executor, {}, {}, {}, {}, {}, {}, {});", out.size(task.outer),
           out.size(task.count), out.size(task.inner), out.size(task.limit), data, indices, output);
  return {{"gather.h"}, ""};
}

}  // namespace

Written write_kernel(KernelWriter& out, const GatherTask& task, const DeviceProfile& /*profile*/) {
  if (!task.indices.batches.is_constant() || !task.indices.columns.is_constant())
    return write_gather_elements(out, task);
  const std::optional<Access> checked = checked_indices(out.plan(), task);
  const std::string data = out.input("x", table_in_panels(out.plan(), task.data)),
                    indices = out.input("indices", checked.value_or(task.indices)),
                    output = out.output("y", task.output);
  const std::string count = out.size(task.count), limit = out.size(checked ? 0 : task.limit);
  if (!checked)
    out.line("if (!check_indices(executor, {}, {}, {})) return;", count, limit, indices);
  out.line("gather(executor.pool, {}, {}, {}, {}, {}, {}, {});", out.size(task.outer), count,
           out.size(task.inner), limit, data, indices, output);
  return {{"gather.h"}, checked ? "indices checked at compile time" : ""};
}

Written write_kernel(KernelWriter& out, const MultiGatherTask& task,
                     const DeviceProfile& /*profile*/) {
  out.line("const Lookup<{}, {}> lookups[] = {{", cpp_type(task.output.dtype),
           cpp_type(task.lookups.front().indices.dtype));
  for (int i = 0; const auto& [table, indices, limit, width] : task.lookups) {
    const std::string rows =
        out.input_pointer(fmt::format("table{}", i), table.buffer, table.offset);
    const std::string positions =
        out.input_pointer(fmt::format("indices{}", i++), indices.buffer, indices.offset);
    out.line("    {{{}, {}, {}, {}, {}}},", rows, limit, width, positions,
             out.size(indices.columns.stride()));
  }
  out.line("}};");
  out.line("multi_gather(executor, {}, lookups, {}, {});", out.size(task.rows),
           out.output_pointer("y", task.output.buffer, task.output.offset),
           out.size(task.output.rows.stride()));
  return {{"gather.h"}, fmt::format("{} tables", task.lookups.size())};
}

Written write_kernel(KernelWriter& out, const LookupTask& task, const DeviceProfile& /*profile*/) {
  const MapTask& map = task.map;
  std::vector<std::string> views;
  for (const Access& input : map.source.inputs) {
    const size_t i = views.size();
    const std::string name = fmt::format("x{}", i);
    if (i >= task.tables.size()) {
      views.push_back(out.input(name, input));
      continue;
    }
    const std::string indices = out.input(fmt::format("indices{}", i), task.tables[i].indices),
                      limit = out.size(task.tables[i].limit);
    out.line("if (!check_indices(executor, {}, {}, {})) return;", out.size(map.rows), limit,
             indices);
    views.push_back(out.declare(
        name,
        fmt::format("looked_up({}, {}, {})",
                    out.input_view(name, table_in_panels(out.plan(), input)), indices, limit)));
  }
  const std::string source = out.source(map.source.program, views),
                    output = out.output("y", map.output);
  constexpr size_t cycles_per_input = 3;  // Rows of a table come from afar.
  out.line("map(executor.pool, {}, {}, {}, {}, {});", cycles_per_input * views.size(),
           out.size(map.rows), out.size(map.columns), source, output);
  return {{"gather.h", "map.h"}, ""};
}

}  // namespace ingot::cpu
