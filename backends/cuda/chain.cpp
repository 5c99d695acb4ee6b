#include "backends/cuda/chain.h"

#include <bit>

#include "backends/cuda/product_problem.h"

namespace ingot::cuda {
namespace {

/// A row of a stage is the work of one block, and a larger operand is better read in place.
constexpr int64_t most_row_elements = 8192, most_operand_bytes = 16 << 10;
constexpr int least_tile_rows = 8, most_tile_rows = 64;

int64_t whole_vectors(int64_t bytes) {
  return rt::ceil_div(bytes, rt::vector_bytes) * rt::vector_bytes;
}

std::optional<int64_t> static_ratio(const Dim& whole, const Dim& rows) {
  const std::optional<Dim> ratio = exact_div(whole, rows);
  if (!ratio || !ratio->is_static() || ratio->value() < 1) return std::nullopt;
  return ratio->value();
}

struct Use {
  Access* access;
  IndexMap Access::* lead;  ///< The map of the stage's rows.
  int64_t count;            ///< Of those, for each row of the chain.
  enum : uint8_t { read, folded, written } kind;
};

/// Lists what the stages touch. Each call says whether its task can be a stage.
struct UseFinder {
  Dim rows;
  std::vector<Use> uses{};

  bool operator()(ProductTask& task) {
    if (task.batch != 1 || task.a.dtype == DType::f8 || task.m != rows || !begin(task.m, task.k) ||
        !begin(task.m, task.n))
      return false;
    add(task.a, Use::read);
    add(task.sink, &Access::rows);
    return true;
  }

  bool operator()(MapTask& task) {
    if (task.rows == 1 && !cut_into_rows(task)) return false;
    if (!begin(task.rows, task.columns)) return false;
    for (Access& input : task.source.inputs) add(input, Use::read);
    add(task.output, Use::written);
    return true;
  }

  bool operator()(RowTask& task) {
    if (!begin(task.rows, task.length)) return false;
    add(task.input, Use::read);
    add(task.sink, &Access::rows);
    return true;
  }

  bool operator()(ReduceTask& task) {
    if (!task.space.along_rows || !begin(task.space.outer, task.space.length)) return false;
    for (Access& input : task.source.inputs) add(input, Use::folded);
    add(task.sink, &Access::columns);
    return true;
  }

  bool operator()(ArgReduceTask& task) {
    if (!task.space.along_rows || !begin(task.space.outer, task.space.length)) return false;
    add(task.input, Use::folded);
    add(task.output, Use::written, &Access::columns);
    return true;
  }

  template <class Other>
  bool operator()(Other& /*task*/) {
    return false;
  }

  bool begin(const Dim& own_rows, const Dim& columns) {
    count = static_ratio(own_rows, rows).value_or(0);
    return count > 0 && columns.is_static() && columns.value() > 0 &&
           columns.value() <= most_row_elements / count;
  }

  void add(Access& access, decltype(Use::kind) kind, IndexMap Access::* lead = &Access::rows) {
    uses.push_back({&access, lead, count, kind});
  }

  void add(Sink& sink, IndexMap Access::* lead) {
    for (Access& operand : sink.operands) add(operand, Use::read, lead);
    add(sink.output, Use::written, lead);
  }

  /// The planner makes one long row of a map wherever it can.
  bool cut_into_rows(MapTask& task) const {
    const std::optional<int64_t> columns = static_ratio(task.columns, rows);
    const auto cut = [&](Access& access) {
      if (!access.columns.is_linear()) return false;
      access.rows = map_over({{rows, access.columns.stride() * *columns}});
      access.columns = map_over({{*columns, access.columns.stride()}});
      return true;
    };
    if (!columns || !std::ranges::all_of(task.source.inputs, cut) || !cut(task.output))
      return false;
    task.rows = rows;
    task.columns = *columns;
    return true;
  }

  int64_t count = 0;
};

/// Whether row `r` of the chain touches only the elements from `r * pitch` to the next row's.
bool stays_in_row(const Use& use, const Dim& rows, int64_t pitch) {
  const IndexMap& lead = use.access->*use.lead;
  if (rows * use.count == 1) return true;
  if (!lead.is_linear() || lead.stride() * use.count != pitch) return false;
  Dim lowest = use.access->offset, highest = lowest;
  for (const IndexMap* map : {&use.access->batches, &use.access->rows, &use.access->columns}) {
    if (map == &lead) continue;
    for (const auto& [size, stride] : map->axes) {
      lowest += min((size - 1) * stride, 0);
      highest += max((size - 1) * stride, 0);
    }
  }
  return provably_le(0, lowest) && provably_lt(highest, lead.stride());
}

/// Finds a buffer its place. False if the stages cannot share it.
bool place(Chain& chain, BufferId id, const std::vector<Use>& uses, const Plan& plan) {
  const Buffer& buffer = plan.buffers[id];
  if (buffer.kind == Buffer::Kind::constant) {
    if (const int64_t bytes = buffer.bytes().value(); bytes <= most_operand_bytes) {
      chain.constant_offsets[id] = chain.constant_bytes;
      chain.constant_bytes += whole_vectors(bytes);
    }
    return true;
  }
  const auto writes = std::ranges::count(uses, Use::written, &Use::kind);
  const bool is_passed_on = writes > 0 && writes < std::ssize(uses);
  // A thread walks along what it folds, which would waste most of each load from global memory.
  const bool is_fetched = writes == 0 && std::ranges::count(uses, Use::folded, &Use::kind) > 0;
  if (!is_passed_on && !is_fetched) return true;

  const int64_t pitch = static_ratio(buffer.count, chain.rows).value_or(0);
  const auto is_local = [&](const Use& use) { return stays_in_row(use, chain.rows, pitch); };
  if (pitch == 0 || pitch > most_row_elements || !std::ranges::all_of(uses, is_local)) return false;

  // An odd number of vectors spreads the rows over the banks.
  const int64_t element = size_of(buffer.dtype);
  const int64_t bytes = whole_vectors(pitch * element) | rt::vector_bytes;
  if (is_fetched) chain.held[id] = {chain.row_bytes, pitch, true};
  if (is_passed_on && buffer.stays_on_chip) {
    chain.held[id] = {chain.row_bytes, bytes / element, false};
    for (const Use& use : uses) {
      IndexMap& lead = use.access->*use.lead;
      lead = map_over({{chain.rows, bytes / element}, {use.count, lead.stride()}});
    }
  }
  chain.row_bytes += bytes;
  return true;
}

/// The most rows that take no more than a budget of shared memory, or 0.
int tile_rows_within(const Chain& chain, int64_t bytes, int most) {
  const int64_t rows = std::clamp<int64_t>(bytes / std::max<int64_t>(chain.row_bytes, 1), 0, most);
  return static_cast<int>(std::bit_floor(static_cast<uint64_t>(rows)));
}

}  // namespace

std::optional<Chain> as_chain(std::vector<Task> tasks, const Plan& plan,
                              const DeviceProfile& profile) {
  Chain chain{0, std::move(tasks)};
  for (size_t i = 0; i < chain.stages.size(); ++i) {
    const auto* product = std::get_if<ProductTask>(&chain.stages[i]);
    if (!product) continue;
    if (!is_static(shape_of_b(*product)) || !plan.is_constant(product->b)) return std::nullopt;
    const rt::FragmentLayout layout{product->n.value(), product->k.value()};
    const int64_t elements = product->b.dtype == DType::f32 ? layout.n * layout.k : layout.size();
    chain.rows = product->m;
    chain.weight_offsets[i] = chain.constant_bytes;
    chain.constant_bytes += whole_vectors(elements * size_of(product->b.dtype));
  }
  if (chain.rows == 0) return std::nullopt;

  UseFinder finder{chain.rows};
  for (Task& stage : chain.stages) {
    if (!std::visit(finder, stage)) return std::nullopt;
  }
  std::map<BufferId, std::vector<Use>> by_buffer;
  for (const Use& use : finder.uses) by_buffer[use.access->buffer].push_back(use);
  for (const auto& [id, uses] : by_buffer) {
    if (!place(chain, id, uses, plan)) return std::nullopt;
  }
  if (chain.constant_bytes + least_tile_rows * chain.row_bytes > profile.gpu.shared_bytes)
    return std::nullopt;
  return chain;
}

Ranking<rt::ChainConfig> rank_chains(const Chain& chain, const DeviceProfile& profile) {
  // A large tile saves reading the weights, so it is worth no more room than they take.
  constexpr int64_t least_budget = 32 << 10;
  const int64_t budget = std::min(std::max(chain.constant_bytes, least_budget),
                                  profile.gpu.shared_bytes - chain.constant_bytes);
  const auto with_rows = [&](int most) {
    return rt::ChainConfig{std::max(tile_rows_within(chain, budget, most), 1),
                           static_cast<int>(chain.constant_bytes),
                           static_cast<int>(chain.row_bytes)};
  };
  const rt::ChainConfig small = with_rows(least_tile_rows), large = with_rows(most_tile_rows);
  if (large.tile_rows == small.tile_rows) return {{small}};
  return {{large, {chain.rows, int64_t{profile.workers} * large.tile_rows / 2 + 1}}, {small}};
}

Dim block_count(const Chain& chain, const rt::ChainConfig& config, const DeviceProfile& profile) {
  const int64_t resident = std::min<int64_t>(profile.gpu.shared_bytes / config.shared_bytes(),
                                             profile.gpu.threads / config.threads());
  return min(ceil_div(chain.rows, config.tile_rows), resident * profile.workers);
}

}  // namespace ingot::cuda
