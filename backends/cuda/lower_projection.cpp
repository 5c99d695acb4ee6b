// The kernel of a projection with few rows. With more, its parts run one after another.
#include "backends/cuda/lowering.h"
#include "backends/cuda/product_pair.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

std::optional<rt::FewRowsConfig> few_rows_config(const Projection& projection,
                                                 const DeviceProfile& profile) {
  // Smaller products are better off in chains.
  constexpr int64_t least_weights = 1 << 16, most_rows = 8, most_normed_terms = 12288,
                    most_unroll = 4;
  const Projection::Product& product = projection.product();
  const auto* coded = std::get_if<CodedProductTask>(&product.task);
  const int64_t terms = coded ? rt::vector_bytes * 8 / coded->encoding.bits : 8;
  const int64_t rows =
      projection.norm ? std::min(most_normed_terms / product.k, most_rows) : most_rows;
  int64_t tiles = 0;
  for (const ColumnGroup& group : projection.groups) {
    if (group.pairs % rt::FewRowsConfig::tile_pairs != 0) return std::nullopt;
    tiles += group.pairs / rt::FewRowsConfig::tile_pairs;
  }
  if (tiles == 0 || !is_narrow_float(product.a.dtype) || !projection.has_one_format() ||
      product.k % terms != 0 || product.n * product.k < least_weights || rows == 0 ||
      provably_lt(rows, product.m))
    return std::nullopt;
  // A multiprocessor that has one tile needs more warps to keep its loads in flight.
  const int64_t steps = rt::ceil_div(product.k, 4 * terms),
                most_warps = tiles <= profile.workers ? 16 : 8;
  const int64_t unroll = std::min(rt::ceil_div(steps, most_warps), terms > 8 ? 2 : most_unroll);
  const int64_t turns = rt::ceil_div(steps, most_warps * unroll),
                warps = std::max<int64_t>(rt::ceil_div(steps, turns * unroll), 2);
  return rt::FewRowsConfig{static_cast<int>(product.k), static_cast<int>(tiles),
                           static_cast<int>(rows), static_cast<int>(warps),
                           static_cast<int>(unroll)};
}

/// Declares `left` and `right` as the weights that the parts have too. Returns the groups in those.
std::vector<ColumnGroup> declare_sides(const Projection& projection, KernelWriter& writer,
                                       const DeviceProfile& profile) {
  std::vector<ColumnGroup> groups = projection.groups;
  const Task &first = projection.products.front().task, &last = projection.products.back().task;
  const bool has_two = projection.products.size() > 1;
  if (const auto* coded = std::get_if<CodedProductTask>(&first)) {
    writer.declare("left", coded_rows(*coded, writer));
    writer.declare("right",
                   has_two ? coded_rows(std::get<CodedProductTask>(last), writer) : "left");
    return groups;
  }
  Plan& plan = writer.plan();
  const ProductProblem problem =
      has_two ? as_problem(std::get<ProductTask>(first), std::get<ProductTask>(last), plan, profile)
              : as_problem(std::get<ProductTask>(first), plan, profile);
  writer.declare("left", fmt::format("plain_rows({})", b_operand(problem, writer)));
  writer.declare("right", "left");
  if (has_two) {  // Their columns take turns.
    ColumnGroup& group = groups.front();
    group.left.columns = group.right.columns = {{{group.pairs, 2}}};
    group.right.first = 1;
  }
  return groups;
}

void declare_columns(const std::vector<ColumnGroup>& groups, KernelWriter& writer) {
  const auto column = [&](const ColumnGroup::Side& side) {
    return fmt::format("{} + offset({}, pair)", side.first, writer.index_map(side.columns.axes));
  };
  std::string body;
  for (const ColumnGroup& group : groups) {
    const std::string both =
        fmt::format("return make_int2({}, {});", column(group.left), column(group.right));
    body += &group == &groups.back()
                ? fmt::format("    {}\n", both)
                : fmt::format("    if (pair < {0}) {1}\n    pair -= {0};\n", group.pairs, both);
  }
  writer.declare("columns", fmt::format("[](unsigned pair) {{\n{}  }}", body));
}

void declare_terms(const Projection& projection, KernelWriter& writer) {
  const Access& a = projection.product().a;
  if (!projection.norm)
    return static_cast<void>(
        writer.declare("a", fmt::format("given_terms({})", writer.input_view("a", a))));
  const RowTask& norm = *projection.norm;
  const std::string x = writer.input("x", norm.input),
                    scaled = writer.epilogue("scaled", norm.sink);
  writer.declare("a", fmt::format("normed_terms<{}, {}>({}, {}, {})", cpp_type(a.dtype),
                                  norm.kind == RowTask::Kind::layer_norm,
                                  cpp_number(norm.epsilon, DType::f32), x, scaled));
}

}  // namespace

std::optional<Shortcut> few_rows_shortcut(const Projection& projection,
                                          const DeviceProfile& profile) {
  const std::optional<rt::FewRowsConfig> config = few_rows_config(projection, profile);
  if (!config) return std::nullopt;
  const Dim& m = projection.product().m;
  const auto lower = [&, config = *config](KernelWriter& writer) {
    declare_terms(projection, writer);
    const std::vector<ColumnGroup> groups = declare_sides(projection, writer, profile);
    declare_columns(groups, writer);
    writer.sink(groups);
    // Half of a multiprocessor's registers are left for the next kernel, which starts on its
    // weights.
    constexpr int threads_at_once = 512;
    const int resident = std::max(threads_at_once / config.threads(), 1);
    const int64_t rounds = rt::ceil_div(config.tiles, int64_t{profile.workers} * resident);
    return one_launch(
        {.header = "few_rows.cuh",
         .config = fmt::format("FewRowsConfig{{.k = {}, .tiles = {}, .rows = {}, .warps = {}, "
                               ".unroll = {}}}",
                               config.k, config.tiles, config.rows, config.warps, config.unroll),
         .call = fmt::format("few_rows<config>({}, a, left, right, columns, sink)", writer.size(m)),
         .threads = config.threads(),
         .blocks = rt::ceil_div(config.tiles, rounds) * min(m, 1),
         .resident_blocks = resident});
  };
  const Condition few{m, 0, config->rows};
  return Shortcut{few, lower};
}

}  // namespace ingot::cuda
