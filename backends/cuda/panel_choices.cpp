// Chooses the kernel of a product whose weights are in panels, by an estimate of its time.
#include <cmath>
#include <ranges>

#include "backends/cuda/product_choices.h"

namespace ingot::cuda {
namespace {

int64_t steps_of(const ProductTask& task, int splits) {
  return rt::ceil_div(task.k.value(), int64_t{rt::PanelLayout::depth} * splits);
}

/// The small ones take half of the shared memory, which leaves room for a block of the next kernel.
// clang-format off
constexpr std::array<rt::WarpgroupProductConfig, 26> tilings{{
    {128, 192, 4, 1, 2, 2}, {64, 256, 5, 1, 2}, {64, 192, 7, 1, 2},
    {128, 256, 4, 1}, {128, 192, 5, 1}, {128, 160, 6, 1}, {128, 128, 6, 1}, {128, 96, 7, 1},
    {128, 160, 4, 2}, {128, 128, 5, 2}, {128, 96, 6, 2},  {128, 192, 3, 4}, {128, 128, 5, 8},
    {128, 96, 6, 8},  {64, 128, 8, 1},  {64, 128, 8, 2},
    {128, 64, 4, 1},  {128, 32, 5, 1},  {64, 96, 5, 1},   {64, 64, 7, 1},   {64, 32, 8, 1},
    {64, 64, 6, 2},   {64, 64, 6, 4},   {64, 64, 6, 8},   {64, 32, 8, 4},   {64, 32, 6, 8}}};
// clang-format on

/// Two slabs leave few registers, so the copy engine must read A and store the result. K must be
/// long enough to hide a tile's end, which a residual would draw out. Over a long K the ends count
/// for little, and the widest tile reads less.
bool suits_slabs(const ProductProblem& task, const rt::WarpgroupProductConfig& config) {
  const bool has_residual = std::ranges::any_of(task.sink.operands, [](const Access& x) {
    return !x.rows.is_constant() && !x.columns.is_constant();
  });
  return !task.has_patches && maps_rows(task, config) && config.has_outbox && !has_residual &&
         steps_of(task, 1) >= 6 && steps_of(task, 1) <= 24;
}

/// What the ends of a block's tiles cost, counted in ends. Some go on beside the next tile's
/// products.
double exposed_ends(const rt::WarpgroupProductConfig& config, double tiles) {
  constexpr double last_of_slabs = 1.5, other_of_slabs = 0.25, other_with_outbox = 0.55;
  if (config.slabs > 1) return last_of_slabs + other_of_slabs * (tiles - 1);
  return 1 + (config.has_outbox ? other_with_outbox : 1) * (tiles - 1);
}

std::vector<ProductConfig> all_configs(const ProductProblem& task, const DeviceProfile& profile) {
  std::vector<ProductConfig> configs;
  for (rt::WarpgroupProductConfig config : tilings) {
    // A block with several tiles copies ahead into the next.
    const int64_t useful_stages =
        std::max<int64_t>(steps_of(task, config.splits), config.splits > 1 ? 2 : 4);
    config.stages = static_cast<int>(std::min<int64_t>(config.stages, useful_stages));
    config = fitted(config, task, profile);
    const bool has_work = config.splits == 1 || steps_of(task, 1) >= int64_t{2} * config.splits;
    if (config.slabs > 1 && !suits_slabs(task, config)) continue;
    // The narrowest tile of 128 rows is for patches that the copy engine gathers for few outputs.
    if (config.tile_m > 2 * config.tile_n && task.n.value() > config.tile_n) continue;
    if (has_work && config.tile_n <= std::max<int64_t>(2 * task.n.value(), 32))
      configs.emplace_back(config);
  }
  if (task.has_patches || task.is_fp8) return configs;
  for (const int side : {32, 16}) {
    rt::NarrowProductConfig config = narrow(task, side);
    if (task.recorded_moments) config.tile_n = rt::moment_strip;
    configs.emplace_back(config);
  }
  return configs;
}

/// Microseconds for a number of rows.
struct Estimate {
  const ProductProblem& task;
  int64_t m;
  const DeviceProfile& profile;
  const GpuTraits::Costs& cost = profile.gpu.costs;

  /// Blocks for each multiprocessor.
  double load(int tile_m, int tile_n) const {
    return static_cast<double>(task.batch.value() * rt::ceil_div(task.n.value(), tile_n)) *
           static_cast<double>(rt::ceil_div(m, tile_m)) / profile.workers;
  }

  double operator()(const rt::WarpgroupProductConfig& c) const {
    if (c.teams > 1 && c.slabs == 1) {
      // Taking turns hides the ends of tiles, but reads more, which a long K does not repay.
      const rt::WarpgroupProductConfig together{.tile_m = c.teams * c.tile_m,
                                                .tile_n = c.tile_n,
                                                .stages = 4,
                                                .splits = 1,
                                                .has_outbox = c.has_outbox};
      const double whole = load(together.tile_m, c.tile_n);
      const bool pays = task.k.value() <= 1024 && whole > 1.5;
      const double share = std::ceil(load(c.tile_m, c.tile_n)) / c.teams / std::ceil(whole);
      // With an outbox there is less to hide.
      const double reading = c.has_outbox ? 0.01 * static_cast<double>(steps_of(task, 1)) : 0;
      return (*this)(together) * (pays ? share * (0.82 + 20.0 / c.tile_n + reading) : 1.2);
    }
    // A cluster lies within one group of multiprocessors, and large ones leave some of each idle.
    const double usable = c.splits > 2 && resident_blocks(c, profile) == 1 ? 0.88 : 1;
    const double blocks = load(c.tile_m, c.tile_n) * c.splits / usable, turns = std::ceil(blocks);
    const double waves = std::ceil(blocks / resident_blocks(c, profile)),
                 area = c.tile_m * c.tile_n;
    const double arithmetic = turns * area * cost.step_element,
                 traffic = blocks * (c.tile_m + c.tile_n) * cost.step_line;
    const bool has_vectors = task.has_patches || may_have_vectors(task.k, task.a);
    const double latency = waves * (has_vectors ? 0.08 + 0.5 / c.stages : c.tile_m * 0.01);
    const double step = std::max({arithmetic, traffic, latency});
    const double ending = exposed_ends(c, turns) * area * cost.end_element +
                          (c.splits > 1 ? std::max(cost.cluster_sum, area * 1.1e-4) * waves : 0);
    return cost.start + static_cast<double>(steps_of(task, c.splits)) * step + ending;
  }

  double operator()(const rt::NarrowProductConfig& c) const {
    const auto rounds =
        static_cast<double>(rt::ceil_div(task.k.value(), int64_t{c.warps} * c.unroll * c.step_k));
    const auto lines = static_cast<double>((c.tile_m + c.tile_n) * steps_of(task, 1));
    const double block = cost.narrow_round * rounds + cost.narrow_line * lines +
                         c.tile_m * c.tile_n * cost.narrow_element;
    return cost.narrow_start + std::ceil(load(c.tile_m, c.tile_n)) * block;
  }

  template <class Other>
  double operator()(const Other& /*config*/) const {
    bug("no estimate for this kernel");
  }
};

/// The configs from the fastest at `m` rows to the slowest.
std::vector<std::pair<double, size_t>> by_time(const std::vector<ProductConfig>& configs,
                                               const Estimate& estimate) {
  std::vector<std::pair<double, size_t>> times;
  times.reserve(configs.size());
  for (const ProductConfig& config : configs)
    times.emplace_back(std::visit(estimate, config), times.size());
  std::ranges::sort(times);
  return times;
}

/// Values that M may take, in rising order: the least, and its doubles until all cores are full.
Extents sample_rows(const Dim& m) {
  constexpr int64_t plenty = 1 << 15;
  const Range range = m.range();
  Sizes ones;
  for (const std::string& symbol : m.symbols()) ones[symbol] = 1;
  const int64_t unit = std::max({m.evaluate(ones), range.min, int64_t{1}});
  Extents samples{std::min(unit, range.max)};
  while (samples.back() < std::min(range.max, std::max(plenty, std::min(unit, plenty) * 64)))
    samples.push_back(std::min(2 * samples.back(), range.max));
  return samples;
}

}  // namespace

Ranking<ProductConfig> rank_for_panels(const ProductProblem& task, const DeviceProfile& profile) {
  // Each config is a kernel to compile, so one serves for as long as it is nearly the best.
  constexpr double tolerance = 1.08;
  const std::vector<ProductConfig> configs = all_configs(task, profile);
  const Extents samples = sample_rows(task.m);
  Ranking<ProductConfig> ranking;
  std::vector<std::pair<double, size_t>> good;
  for (const int64_t m : samples | std::views::reverse) {
    auto here = by_time(configs, {task, m, profile});
    std::erase_if(here, [limit = tolerance * here.front().first](const auto& entry) {
      return entry.first > limit;
    });
    const auto is_worse = [&](const auto& entry) {
      return std::ranges::count(here, entry.second, &std::pair<double, size_t>::second) == 0;
    };
    if (std::ranges::all_of(good, is_worse)) {
      if (!good.empty()) ranking.push_back({configs[good.front().second], {task.m, m + 1}});
      good = here;
    }
    std::erase_if(good, is_worse);
  }
  ranking.push_back({configs[good.front().second]});
  return ranking;
}

std::vector<ProductConfig> rivals_for_panels(const ProductProblem& task,
                                             const DeviceProfile& profile) {
  constexpr size_t at_each_size = 3;
  const std::vector<ProductConfig> configs = all_configs(task, profile);
  std::set<size_t> chosen;
  for (const int64_t m : sample_rows(task.m)) {
    for (const auto& [time, i] :
         by_time(configs, {task, m, profile}) | std::views::take(at_each_size))
      chosen.insert(i);
  }
  std::vector<ProductConfig> rivals;
  rivals.reserve(chosen.size());
  for (const size_t i : chosen) rivals.push_back(configs[i]);
  return rivals;
}

Dim block_count(const ProductTask& task, const rt::WarpgroupProductConfig& config,
                const DeviceProfile& profile) {
  const Dim tiles = tile_count(task, config.tile_m, config.tile_n);
  return config.splits > 1 ? tiles * config.splits
                           : min(tiles, profile.workers * resident_blocks(config, profile));
}

bool maps_rows(const ProductProblem& task, const rt::WarpgroupProductConfig& config) {
  if (config.teams * config.tile_m < 128) return false;
  if (task.has_patches) return task.mapped_window.has_value();
  return task.batch == 1 && task.a.rows.is_linear() && may_have_vectors(task.k, task.a);
}

int resident_blocks(const rt::WarpgroupProductConfig& config, const DeviceProfile& profile) {
  constexpr int beside_sums = 48;
  const GpuTraits& gpu = profile.gpu;
  const int64_t by_memory = (gpu.shared_bytes + gpu.reserved_shared_bytes) /
                            (config.shared_bytes() + gpu.reserved_shared_bytes);
  const int by_registers =
      gpu.registers / (config.threads() * (config.slabs * config.tile_n / 2 + beside_sums));
  return static_cast<int>(std::clamp<int64_t>(std::min<int64_t>(by_memory, by_registers), 1, 4));
}

}  // namespace ingot::cuda
