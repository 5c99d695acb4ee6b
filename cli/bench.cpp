#include "artifact/json.h"
#include "cli/options.h"
#include "profiler/report/dataflow.h"
#include "profiler/sample_inputs.h"
#include "profiler/step_work.h"
#include "profiler/timing.h"

namespace ingot::cli {
namespace {

struct BenchArguments {
  std::string artifact;
  InputOptions inputs;
  LoadOptions load;
  double seconds = 1;
  bool json = false;
};

void bench_model(const BenchArguments& arguments) {
  const Session session(arguments.artifact, arguments.load);
  const Manifest& manifest = session.manifest();
  const NamedTensors inputs = arguments.inputs.load(manifest);
  const BoundCall call(session, inputs);
  const Timing timing = time_calls(session, [&] { call.run(); }, arguments.seconds);

  const Sizes sizes = sizes_of(manifest, inputs);
  double flops = 0, bytes = 0;
  for (const StepWork& step : work_of_steps(call)) {
    flops += step.flops;
    bytes += step.bytes;
  }
  if (arguments.json) {
    fmt::print("{}", json_text({{"median_us", timing.median},
                                {"min_us", timing.min},
                                {"p99_us", timing.p99},
                                {"samples", timing.samples},
                                {"calls_per_sample", timing.calls_per_sample},
                                {"target", manifest.target.name},
                                {"variant", manifest.target.variant},
                                {"dims", sizes},
                                {"flops", flops},
                                {"bytes", bytes},
                                {"weight_bytes", manifest.weight_bytes},
                                {"workspace_bytes",
                                 profiling::lay_out_workspace(manifest, call.sizes()).bytes}}));
    return;
  }
  fmt::print("median {} (fastest {}, p99 {}, {} samples); {:.1f} GFLOP/s, {:.1f} GB/s\n",
             human_time(timing.median), human_time(timing.min), human_time(timing.p99),
             timing.samples, flops / timing.median / 1e3, bytes / timing.median / 1e3);
}

}  // namespace

void add_bench(CLI::App& app) {
  const auto arguments = std::make_shared<BenchArguments>();
  CLI::App& command = *app.add_subcommand("bench", "Time one call of an artifact");
  add_artifact_argument(command, arguments->artifact);
  arguments->inputs.add_to(command);
  add_threads_option(command, arguments->load.threads);
  add_variant_option(command, arguments->load.max_variant);
  command.add_option("--seconds", arguments->seconds, "How long to measure (default: 1)")
      ->check(seconds_up_to(3600.0))
      ->type_name("S");
  command.add_flag("--json", arguments->json, "Print JSON; `median_us` is the figure");
  command.footer("Example: ingot bench out --dim batch=64 --threads 1");
  command.callback([arguments] { bench_model(*arguments); });
}

}  // namespace ingot::cli
