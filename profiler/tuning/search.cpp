#include "profiler/tuning/search.h"

#include "backends/backend.h"
#include "backends/search/keys.h"
#include "profiler/sample_sizes.h"

namespace ingot {
namespace {

/// The ranges that get a choice each. The second size is no multiple of the usual tiles, so that
/// nothing wins by fitting the first one exactly.
struct Bucket {
  Range range;
  std::array<int64_t, 2> sizes;
};
constexpr std::array<Bucket, 6> buckets{{{{1, 1}, {1, 1}},
                                         {{2, 8}, {4, 7}},
                                         {{9, 32}, {16, 29}},
                                         {{33, 128}, {64, 101}},
                                         {{129, 512}, {256, 179}},
                                         {{513, max_size}, {1024, 701}}}};

std::vector<SearchRange> list_ranges(const Plan& plan, const Dim& size) {
  if (size.is_static()) return {{{size.value(), size.value()}, {symbols_for(plan, size, 0)}}};
  std::vector<SearchRange> ranges;
  for (const auto& [range, targets] : buckets) {
    std::vector<Sizes> points;
    for (const int64_t target : targets) {
      const Sizes point = symbols_for(plan, size, target);
      const int64_t reached = size.evaluate(point);
      if (reached >= range.min && reached <= range.max && std::ranges::count(points, point) == 0)
        points.push_back(point);
    }
    if (!points.empty()) ranges.push_back({range, points});
  }
  return ranges;
}

}  // namespace

bool Search::is_open() const {
  return std::ranges::any_of(ranges, [](const SearchRange& range) { return !range.outcome; });
}

Sizes symbols_for(const Plan& plan, const Dim& size, int64_t target) {
  constexpr int64_t largest_scale = 4096;
  const std::set<std::string> own = size.symbols();
  Sizes sizes;
  std::optional<Sizes> large_enough;
  bool any_is_valid = false;
  for (int64_t scale = 1; scale <= largest_scale; ++scale) {
    // The other symbols stay small, unless a check ties them to these.
    for (const int64_t others : {int64_t{1}, scale}) {
      for (const auto& [name, identifier, range] : plan.symbols)
        sizes[name] = std::clamp(own.contains(name) ? scale : others, range.min, range.max);
      const bool is_valid = std::ranges::all_of(
          plan.checks, [&](const ShapeCheck& check) { return check.holds(sizes); });
      any_is_valid |= is_valid;
      if (!is_valid && large_enough) continue;
      if (size.evaluate(sizes) < std::min(target, size.range().max)) continue;
      if (is_valid) return sizes;
      large_enough = sizes;
    }
  }
  // The checks want sizes that differ, as a decoder's mask is as long as the past and the new.
  if (any_is_valid || !large_enough) return sizes;
  return valid_sizes_near(*large_enough, plan.symbols, plan.checks).value_or(sizes);
}

std::vector<Search> list_searches(const Plan& plan, const DeviceProfile& profile, bool allow_blas) {
  std::vector<Search> searches;
  std::map<std::string, double> flops;
  for (int i = 0; i < std::ssize(plan.steps); ++i) {
    const Step& step = plan.steps[i];
    if (!step.needs_search) continue;
    std::vector<Candidate> list = backend_of(profile).candidates(step, plan, profile, allow_blas);
    if (list.empty()) continue;
    std::string key = task_key(step.task, plan);
    if (list.back().config == blas_config) key += "; with OpenBLAS";
    const auto* product = std::get_if<ProductTask>(&step.task);
    if (profile.uses_tf32 && product && !product->is_roundable) key += "; without TF32";
    flops[key] += static_cast<double>(plan.typical(step.flops));
    if (const auto known = std::ranges::find(searches, key, &Search::key);
        known != searches.end()) {
      known->steps.push_back(i);
    } else {
      const SearchSize size = search_size(step.task);
      searches.push_back({key, {i}, size, std::move(list), list_ranges(plan, size.size)});
    }
  }
  std::ranges::stable_sort(searches, std::greater{},
                           [&](const Search& search) { return flops.at(search.key); });
  return searches;
}

}  // namespace ingot
