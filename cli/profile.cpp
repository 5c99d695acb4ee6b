#include <numeric>

#include "cli/options.h"
#include "profiler/report/formats.h"

namespace ingot::cli {
namespace {

using profiling::Baseline, profiling::Change, profiling::Comparison, profiling::Report;

constexpr size_t most_rows = 25;

struct ProfileArguments {
  std::string artifact, max_variant;
  InputOptions inputs;
  profiling::Options profile;
  std::vector<std::string> outputs;
  std::optional<std::string> baseline, trace;
};

std::string ending(const fs::path& path) { return lower_case(path.extension().string()); }

std::string check_report_name(const std::string& path) {
  if (ending(path) == ".html" || ending(path) == ".json") return "";
  return in_quotes(path) + " ends in neither .html nor .json";
}

void check_destinations(const ProfileArguments& arguments) {
  std::vector<std::string> paths = arguments.outputs;
  if (arguments.trace) paths.push_back(*arguments.trace);
  std::set<fs::path> taken;
  for (const std::string& path : paths) {
    check_writable(path);
    if (!taken.insert(fs::weakly_canonical(fs::absolute(path))).second)
      fail("{} is named for two outputs", path);
    if (std::error_code missing;
        fs::equivalent(path, fs::path(arguments.artifact) / Manifest::file_name, missing))
      fail("cannot write {}: it is the artifact's manifest", path);
  }
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "-";
}

std::string rate(double amount, double microseconds) {
  return amount > 0 && microseconds > 0 ? fmt::format("{:.1f}", amount / microseconds / 1e3) : "-";
}

std::string origins_in_short(const std::vector<std::string>& origins) {
  if (origins.empty()) return "";
  return printable(origins.front()) +
         (origins.size() > 1 ? fmt::format(" +{}", origins.size() - 1) : "");
}

void print_headline(const Report& report) {
  fmt::print("{} on {}\n", report.manifest.name, run_description(report.conditions));
  fmt::print("median {}, p99 {}; the kernels add up to {}\n", human_time(report.latency.median),
             human_time(report.latency.p99), human_time(report.kernel_time()));
  fmt::print("weights {}, workspace {}",
             human_bytes(static_cast<double>(report.manifest.weight_bytes)),
             human_bytes(static_cast<double>(report.workspace.bytes)));
  if (report.of_roofline()) {
    fmt::print("; {} of the roofline ({:.0f} GFLOP/s, {:.0f} GB/s)", percent(report.of_roofline()),
               report.ceilings.gflops, report.ceilings.gbytes_per_second);
  }
  fmt::print("\n");
}

void print_kernels(const Report& report) {
  std::vector<size_t> order(report.kernels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](size_t i) { return report.kernels[i].measured.time; });
  order.resize(std::min(order.size(), most_rows));
  size_t name_width = std::string_view("kernel").size();
  for (const size_t i : order)
    name_width = std::max(name_width, printable(report.manifest.steps[i].kernel).size());

  constexpr std::string_view row =
      "{:>4}  {:<{}} {:>8} {:>5} {:>4} {:>8} {:>7}  {:<7} {:>7} {:>9}  {}\n";
  fmt::print("\n");
  fmt::print(row, "#", "kernel", name_width, "time", "share", "in", "GFLOP/s", "GB/s", "bound",
             "ceiling", "OpenBLAS", "nodes");
  const double total = report.kernel_time();
  double shown = 0;
  for (const size_t i : order) {
    const Manifest::Step& step = report.manifest.steps[i];
    const Report::Kernel& kernel = report.kernels[i];
    const double time = kernel.measured.time;
    fmt::print(row, i, printable(step.kernel), name_width, human_time(time),
               percent(total > 0 ? time / total : 0), to_string(step.arithmetic),
               rate(kernel.work.flops, time), rate(kernel.work.bytes, time),
               to_string(kernel.verdict.bound), percent(kernel.verdict.of_ceiling),
               kernel.openblas ? human_time(*kernel.openblas) : "-",
               origins_in_short(step.origins));
    shown += time;
  }
  if (order.size() < report.kernels.size()) {
    fmt::print("      {} more take {}; -o writes them all\n", report.kernels.size() - order.size(),
               human_time(std::max(total - shown, 0.0)));
  }
}

std::string from_to(double before, double after) {
  return fmt::format("{} -> {}{}", human_time(before), human_time(after),
                     before > 0 ? fmt::format(" ({:+.0f}%)", 100 * (after / before - 1)) : "");
}

void print_comparison(const Comparison& comparison, const Report& report) {
  const Baseline& baseline = comparison.baseline;
  fmt::print("\nsince {}: {}\n", printable(baseline.file),
             from_to(baseline.latency, report.latency.median));
  if (run_description(baseline.conditions) != run_description(report.conditions))
    fmt::print("  that run was on {}\n", run_description(baseline.conditions));
  size_t count = 0;
  for (const auto& [kind, name, kernel, before, after] : comparison.changes) {
    if (kind == Change::Kind::same || ++count > most_rows) continue;
    const bool is_paired = kind == Change::Kind::faster || kind == Change::Kind::slower;
    fmt::print("  {:<7} {:>4}  {}  {}\n", to_string(kind), kernel ? std::to_string(*kernel) : "",
               printable(name), is_paired ? from_to(before, after) : human_time(before + after));
  }
  if (count == 0) fmt::print("  no kernel changed by more than the noise\n");
  if (count > most_rows) fmt::print("  and {} smaller changes\n", count - most_rows);
}

void profile_model(const ProfileArguments& arguments) {
  check_destinations(arguments);
  std::optional<Baseline> baseline;
  if (arguments.baseline) baseline = profiling::read_baseline(*arguments.baseline);

  const Session session(arguments.artifact, {.threads = arguments.profile.threads,
                                             .max_variant = arguments.max_variant});
  const Report report =
      profiling::profile(session, arguments.inputs.load(session.manifest()), arguments.profile);
  std::optional<Comparison> comparison;
  if (baseline) comparison = compare(*baseline, report);

  // The files come first, so that a pager that quits early does not lose them.
  const std::string json = report_json(report, comparison);
  for (const std::string& path : arguments.outputs)
    write_file(path, ending(path) == ".html" ? profiling::report_html(json) : json);
  if (arguments.trace) write_file(*arguments.trace, report_trace(report));

  print_headline(report);
  print_kernels(report);
  if (!report.notes.empty()) fmt::print("\n{}\n", fmt::join(report.notes, "\n"));
  if (comparison) print_comparison(*comparison, report);
}

}  // namespace

void add_profile(CLI::App& app) {
  const auto arguments = std::make_shared<ProfileArguments>();
  CLI::App& command = *app.add_subcommand("profile", "Show where an artifact's time goes");
  add_artifact_argument(command, arguments->artifact);
  arguments->inputs.add_to(command);
  add_threads_option(command, arguments->profile.threads);
  add_variant_option(command, arguments->max_variant);
  command.add_option("--seconds", arguments->profile.seconds, "How long to measure (default: 1)")
      ->check(seconds_up_to(60.0))
      ->type_name("S");
  command
      .add_option("-o,--output", arguments->outputs, "Write an .html or .json report; repeatable")
      ->check(check_report_name)
      ->allow_extra_args(false)
      ->type_name("FILE");
  command.add_option("--compare", arguments->baseline, "Show the changes since this .json report")
      ->type_name("FILE");
  command.add_option("--trace", arguments->trace, "Write a trace that Perfetto opens")
      ->type_name("FILE");
  command.footer("Example: ingot profile out --dim batch=64 --threads 1 -o report.html");
  command.callback([arguments] { profile_model(*arguments); });
}

}  // namespace ingot::cli
