#include "profiler/report/comparison.h"

#include <array>
#include <cmath>

#include "artifact/json.h"

namespace ingot::profiling {
namespace {

double time_at(const Json& json, const char* key) {
  const double time = json.at(key);
  if (time < 0) fail("the report is damaged: {} is negative", key);
  return time;
}

Baseline parse_baseline(const Json& json) {
  if (!json.is_object() || json.value("format", "") != Report::format_name)
    fail("this is no report; `ingot profile -o FILE.json` writes one");
  if (const Json& version = json.at("format_version"); version != Report::format_version) {
    fail("the report has format version {}, but this ingot reads version {}; use a newer ingot",
         version.dump(), Report::format_version);
  }
  Baseline baseline;
  baseline.conditions = {json.at("device"), json.at("threads"), json.at("dims")};
  baseline.latency = time_at(json.at("latency"), "median_us");
  if (!json.at("kernels").is_array()) fail("the report is damaged: its kernels are no list");
  for (const Json& kernel : json.at("kernels")) {
    baseline.kernels.push_back({kernel.at("name"),
                                kernel.at("origins"),
                                {time_at(kernel, "time_us"), time_at(kernel, "spread_us")}});
  }
  return baseline;
}

/// As the JSON has them, where bytes that are not UTF-8 are replaced.
std::string pairing_key(const std::vector<std::string>& origins) {
  return json_text(std::set<std::string>(origins.begin(), origins.end()));
}

Change::Kind kind_of_change(const StepTime& before, const StepTime& after) {
  const double noise = std::max(0.05 * before.time, before.spread + after.spread);
  if (std::abs(after.time - before.time) <= noise) return Change::Kind::same;
  return after.time < before.time ? Change::Kind::faster : Change::Kind::slower;
}

}  // namespace

Baseline read_baseline(const fs::path& path) {
  const std::string text = read_file(path);
  Baseline baseline = in_context(path.string(), [&] {
    try {
      return parse_baseline(Json::parse(text));
    } catch (const Json::exception& error) {
      fail("this is no JSON report of ingot's, or it is damaged: {}", printable(error.what()));
    }
  });
  baseline.file = path.filename().string();
  return baseline;
}

std::string to_string(Change::Kind kind) {
  constexpr std::array names{"same", "faster", "slower", "added", "removed"};
  return names.at(static_cast<size_t>(kind));
}

Comparison compare(Baseline baseline, const Report& report) {
  // Kernels with equal origins stay in their order.
  std::multimap<std::string, const Baseline::Kernel*> unpaired;
  for (const Baseline::Kernel& kernel : baseline.kernels)
    unpaired.emplace(pairing_key(kernel.origins), &kernel);

  std::vector<Change> changes;
  for (int i = 0; i < std::ssize(report.kernels); ++i) {
    const Manifest::Step& step = report.manifest.steps[i];
    const StepTime& after = report.kernels[i].measured;
    Change& change =
        changes.emplace_back(Change{Change::Kind::added, step.kernel, i, 0, after.time});
    const auto [partner, none] = unpaired.equal_range(pairing_key(step.origins));
    if (partner == none) continue;
    change.kind = kind_of_change(partner->second->measured, after);
    change.before = partner->second->measured.time;
    unpaired.erase(partner);
  }
  for (const auto& [key, kernel] : unpaired)
    changes.push_back(
        {Change::Kind::removed, kernel->name, std::nullopt, kernel->measured.time, 0});
  std::ranges::stable_sort(changes, std::greater{}, [](const Change& change) {
    return std::abs(change.after - change.before);
  });
  return {std::move(baseline), std::move(changes)};
}

}  // namespace ingot::profiling
