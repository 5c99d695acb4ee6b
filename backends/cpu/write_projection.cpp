// A projection is one product whose weights lie in the order of its pairs.
#include "backends/cpu/write_projection.h"

#include "backends/cpu/dot_configs.h"
#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/register_tiles.h"
#include "backends/cpu/write_product.h"
#include "backends/source/cpp_text.h"

namespace ingot::cpu {
namespace {

bool has_pairs(const Projection& projection) {
  return projection.has_maps || projection.products.size() > 1;
}

int64_t paired_columns(const Projection& projection) {
  int64_t count = 0;
  for (const ColumnGroup& group : projection.groups) count += 2 * group.pairs;
  return count;
}

/// A pack of left sides, then one of right sides, and so on. `rows_of` gives a product's (0, n, x).
template <class RowsOf>
Access in_order_of_pairs(Plan& plan, const Projection& projection, int64_t lanes, int64_t width,
                         RowsOf rows_of) {
  std::vector<Recipe> groups;
  for (const ColumnGroup& group : projection.groups) {
    std::vector<Recipe> sides;
    for (const ColumnGroup::Side* side : {&group.left, &group.right}) {
      Access rows = rows_of(projection.products[side->product].task);
      const Dim pitch = rows.rows.stride();
      rows.offset += side->first * pitch;
      rows.rows = side->columns;
      for (IndexMap::Axis& axis : rows.rows.axes) axis.stride *= pitch;
      sides.push_back(plan.read_constant(rows, {1, group.pairs, width})
                          .value()
                          .reshaped({group.pairs / lanes, lanes * width}));
    }
    groups.push_back(Recipe::join(sides, 1));
  }
  const Recipe all = Recipe::join(groups, 0);
  return {
      plan.add_constant(all), all.dtype(), 0, {}, map_over({{paired_columns(projection), width}}),
      map_over({{width, 1}})};
}

ProductTask merged(ProductTask task, const Projection& projection, Plan& plan, int lanes) {
  const auto turned = [](Access b) { return std::swap(b.rows, b.columns), b; };
  task.n = paired_columns(projection);
  task.b = turned(in_order_of_pairs(plan, projection, lanes, task.k.value(), [&](const Task& part) {
    return turned(std::get<ProductTask>(part).b);
  }));
  return task;
}

CodedProductTask merged(CodedProductTask task, const Projection& projection, Plan& plan,
                        int lanes) {
  const auto ordered = [&](int64_t width, auto member) {
    return in_order_of_pairs(plan, projection, lanes, width, [&](const Task& part) {
      return std::optional<Access>(std::get<CodedProductTask>(part).*member).value();
    });
  };
  task.codes = ordered(task.k, &CodedProductTask::codes);
  task.scales = ordered(task.blocks(), &CodedProductTask::scales);
  if (task.zeros) task.zeros = ordered(task.blocks(), &CodedProductTask::zeros);
  task.n = paired_columns(projection);
  return task;
}

/// The columns that its kernels hand to the sink at a time; 0 for a kernel that takes no pairs.
std::vector<int64_t> tile_widths(const Projection& projection, const Plan& plan,
                                 const DeviceProfile& profile) {
  const Projection::Product& first = projection.product();
  const Dim n = paired_columns(projection);
  if (const auto* coded = std::get_if<CodedProductTask>(&first.task)) {
    if (coded->encoding.rounds_activations)
      return {block_config(coded->k, coded->encoding.bits, profile).span};
    return {usual_blocking({false, 1, coded->m, n, coded->k, coded->a, coded->codes, coded->sink},
                           profile)
                .tile_n};
  }
  ProductTask task = std::get<ProductTask>(first.task);
  task.n = n;
  std::vector<int64_t> widths;
  for (const auto& [config, when] : reachable(rank_gemm(task, plan, profile))) {
    const auto* blocking = std::get_if<GemmBlocking>(&config);
    widths.push_back(blocking ? blocking->tile_n : 0);
  }
  return widths;
}

}  // namespace

bool takes_projection(const Projection& projection, const Plan& plan,
                      const DeviceProfile& profile) {
  if (!has_pairs(projection)) return projection.norm.has_value();
  const int lanes = Packs(profile).lanes;
  return projection.has_one_format() &&
         std::ranges::all_of(projection.groups,
                             [&](const ColumnGroup& group) { return group.pairs % lanes == 0; }) &&
         std::ranges::all_of(tile_widths(projection, plan, profile), [&](int64_t width) {
           return width > 0 && width % (int64_t{2} * lanes) == 0;
         });
}

Written write_projection(KernelWriter& out, const Projection& projection,
                         const DeviceProfile& profile) {
  const Task& first = projection.product().task;
  const auto* coded = std::get_if<CodedProductTask>(&first);
  ProductEnds ends;
  std::set<std::string> headers;
  if (const std::optional<RowTask>& norm = projection.norm;
      norm && coded && coded->encoding.rounds_activations) {
    const std::string x = out.input("x", norm->input);
    ends.rows =
        fmt::format("normed_rows<Norm::{}>({}, {}, {}, {})",
                    norm->kind == RowTask::Kind::rms_norm ? "rms" : "layer", out.size(norm->length),
                    cpp_number(norm->epsilon, DType::f32), x, out.epilogue("scaled", norm->sink));
    headers = {"normed_rows.h"};
  } else if (norm) {
    // Tiles of floats read A from memory, again for each panel.
    out.line("{{");
    {
      const KernelWriter::Scope scope(out);
      headers = write_kernel(out, *norm, profile).headers;
    }
    out.line("}}");
  }
  if (has_pairs(projection)) ends.sink = fmt::format("paired({})", out.sink(projection.groups));
  const auto write = [&](const auto& task) {
    return write_product(
        out,
        has_pairs(projection) ? merged(task, projection, out.plan(), Packs(profile).lanes) : task,
        profile, ends);
  };
  Written written = coded ? write(*coded) : write(std::get<ProductTask>(first));
  written.headers.merge(headers);
  return written;
}

}  // namespace ingot::cpu
