#include "artifact/json.h"

#include "profiler/report/formats.h"

namespace ingot::profiling {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json billions_per_second(double amount, double microseconds) {
  return microseconds > 0 ? Json(amount / microseconds / 1e3) : Json();
}

Json tensor_json(const Port& port, const Sizes& sizes) {
  return {{"name", port.name},
          {"dtype", to_string(port.type.dtype)},
          {"shape", evaluate(port.type.shape, sizes)}};
}

Json trials_json(const Manifest::Step& step) {
  Json trials = Json::array();
  for (const Manifest::Trial& trial : step.trials) {
    const bool has_failed = !trial.failure.empty();
    trials.push_back({{"range", trial.range},
                      {"dims", trial.sizes},
                      {"config", trial.config},
                      {"time_us", has_failed ? Json() : Json(trial.microseconds)},
                      {"chosen", trial.is_chosen},
                      {"failure", has_failed ? Json(trial.failure) : Json()}});
  }
  return trials;
}

Json kernel_json(const Manifest::Step& step, const Report::Kernel& kernel, double total_time) {
  const double time = kernel.measured.time;
  Json product;
  if (const Extents& sizes = kernel.product; !sizes.empty()) {
    product = {{"batch", sizes[0]},
               {"m", sizes[1]},
               {"n", sizes[2]},
               {"k", sizes[3]},
               {"dtype", to_string(step.arithmetic)}};
  }
  return {{"name", step.kernel},
          {"operations", step.operations},
          {"origins", step.origins},
          {"dims", step.dims},
          {"arithmetic", to_string(step.arithmetic)},
          {"product", product},
          {"time_us", time},
          {"spread_us", kernel.measured.spread},
          {"share", total_time > 0 ? time / total_time : 0},
          {"flops", kernel.work.flops},
          {"bytes", kernel.work.bytes},
          {"gflops", billions_per_second(kernel.work.flops, time)},
          {"gbytes_per_second", billions_per_second(kernel.work.bytes, time)},
          {"bound", to_string(kernel.verdict.bound)},
          {"in_cache", kernel.verdict.is_in_cache},
          {"floor_us", kernel.verdict.floor},
          {"of_ceiling", or_null(kernel.verdict.of_ceiling)},
          {"openblas_us", or_null(kernel.openblas)},
          {"config", step.config},
          {"trials", trials_json(step)}};
}

Json comparison_json(const Comparison& comparison) {
  Json changes = Json::array();
  for (const Change& change : comparison.changes) {
    changes.push_back(
        {{"change", to_string(change.kind)},
         {"name", change.name},
         {"kernel", or_null(change.kernel)},
         {"before_us", change.kind == Change::Kind::added ? Json() : Json(change.before)},
         {"after_us", change.kernel ? Json(change.after) : Json()}});
  }
  const Baseline& baseline = comparison.baseline;
  return {{"file", baseline.file},
          {"device", baseline.conditions.device},
          {"threads", baseline.conditions.threads},
          {"dims", baseline.conditions.sizes},
          {"median_us", baseline.latency},
          {"changes", changes}};
}

Json headline_json(const Report& report) {
  const Manifest& manifest = report.manifest;
  const Timing& latency = report.latency;
  Json ceilings;
  if (report.of_roofline()) {
    ceilings = {{"gflops", report.ceilings.gflops},
                {"byte_gops", report.ceilings.byte_gops},
                {"plain_gflops", report.ceilings.plain_gflops},
                {"gbytes_per_second", report.ceilings.gbytes_per_second}};
  }
  return {{"format", Report::format_name},
          {"format_version", Report::format_version},
          {"compiler_version", manifest.compiler_version},
          {"name", manifest.name},
          {"target", manifest.target.name},
          {"instruction_set", manifest.target.instruction_set},
          {"precision", manifest.precision ? Json(to_string(*manifest.precision)) : Json()},
          {"device", report.conditions.device},
          {"threads", report.conditions.threads},
          {"dims", report.conditions.sizes},
          {"latency",
           {{"median_us", latency.median},
            {"min_us", latency.min},
            {"p99_us", latency.p99},
            {"samples", latency.samples},
            {"calls_per_sample", latency.calls_per_sample}}},
          {"kernel_sum_us", report.kernel_time()},
          {"weight_bytes", manifest.weight_bytes},
          {"workspace_bytes", report.workspace.bytes},
          {"ceilings", ceilings},
          {"of_roofline", or_null(report.of_roofline())},
          {"notes", report.notes}};
}

}  // namespace

std::string report_json(const Report& report, const std::optional<Comparison>& comparison) {
  const Manifest& manifest = report.manifest;
  Json json = headline_json(report);
  for (const char* list : {"inputs", "outputs", "kernels", "edges", "buffers", "declined_fusions"})
    json[list] = Json::array();
  for (const Manifest::Input& input : manifest.inputs)
    json["inputs"].push_back(tensor_json(input.port, report.conditions.sizes));
  for (const Port& output : manifest.outputs)
    json["outputs"].push_back(tensor_json(output, report.conditions.sizes));
  const double total_time = report.kernel_time();
  for (size_t i = 0; i < report.kernels.size(); ++i)
    json["kernels"].push_back(kernel_json(manifest.steps[i], report.kernels[i], total_time));
  for (const Edge& edge : fused_graph(manifest))
    json["edges"].push_back({{"from", edge.from}, {"to", edge.to}});
  for (const Workspace::Buffer& buffer : report.workspace.buffers) {
    json["buffers"].push_back({{"offset", buffer.offset},
                               {"bytes", buffer.bytes},
                               {"first_kernel", buffer.first_step},
                               {"last_kernel", buffer.last_step}});
  }
  for (const DeclinedFusion& fusion : manifest.declined) {
    json["declined_fusions"].push_back(
        {{"producer", fusion.producer}, {"consumer", fusion.consumer}, {"reason", fusion.reason}});
  }
  json["comparison"] = comparison ? comparison_json(*comparison) : Json();
  return json_text(json);
}

}  // namespace ingot::profiling
