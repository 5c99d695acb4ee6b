#include "compiler/compile.h"

#include <spdlog/spdlog.h>

#include "artifact/build/build.h"
#include "artifact/build/progress_bar.h"
#include "artifact/build/toolchain.h"
#include "artifact/manifest.h"
#include "artifact/staging.h"
#include "artifact/weights/checksums.h"
#include "artifact/weights/stored_recipes.h"
#include "compiler/narrowing.h"
#include "frontends/outputs.h"
#include "frontends/states.h"
#include "graph/printer.h"
#include "graph/verifier.h"
#include "passes/pipeline.h"
#include "profiler/tuning/tuner.h"
#include "runtime/float_mode.h"
#include "targets/families.h"

namespace ingot {
namespace {

void check_options(const CompileOptions& options) {
  if (!is_identifier(options.name) || options.name == "ingot" || options.name == "ingot_run") {
    fail(
        "the name {} cannot prefix C symbols: use letters, digits and '_', no digit first, and not "
        "'ingot' or 'ingot_run'",
        in_quotes(options.name));
  }
  if (options.replaceable && options.weights == WeightStorage::embedded)
    fail("weights that can be replaced lie beside the library, so they cannot be embedded");
  if (!options.quantize && (!options.calibration.empty() || !options.keep_float.empty()))
    fail("calibration, and layers to keep in floats, need a mode of quantisation");
  for (const auto& [what, dtype] :
       {std::pair{"precision", options.precision}, {"cache's type", options.cache_type}}) {
    if (dtype && *dtype != DType::f32 && !is_narrow_float(*dtype))
      fail("the {} must be f32, f16 or bf16, not {}", what, *dtype);
  }
}

std::string first_few(const std::vector<std::string>& all) {
  constexpr size_t most_named = 5;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(all.size(), most_named); ++i) names.push_back(in_quotes(all[i]));
  return fmt::format(
      "{}{}", fmt::join(names, ", "),
      all.size() > most_named ? fmt::format(" and {} more", all.size() - most_named) : "");
}

void announce_constant_inputs(const Graph& graph) {
  if (graph.constant_inputs().empty()) return;
  spdlog::warn(
      "an input that has an initializer is a constant, and a run takes no value for it: {}",
      first_few(graph.constant_inputs()));
}

void announce_fixed_weights(const Graph& graph) {
  std::vector<std::string> floats;
  for (const auto& [name, weight] : graph.weights()) {
    if (weight.is_fixed && is_float(weight.value.dtype())) floats.push_back(name);
  }
  if (!floats.empty())
    spdlog::info("the code is made for the values of these weights, so they cannot be replaced: {}",
                 first_few(floats));
}

/// The part of the manifest that is known before the passes.
Manifest with_choices(const CompileOptions& options, const Graph& graph,
                      const DeviceProfile& target) {
  Manifest manifest;
  manifest.target = target;
  manifest.precision = options.precision;
  const NarrowKernels kernels = backend_of(target).narrow_kernels(target);
  if (!options.precision && options.quantize.value_or(Quantization::f16) != Quantization::f16 &&
      kernels.decodes_for_halves)
    manifest.precision = std::ranges::count(graph.nodes(), DType::bf16, &Value::dtype) > 0
                             ? DType::bf16
                             : DType::f16;
  if (!graph.states().empty()) {
    manifest.cache_type = options.cache_type ? options.cache_type : manifest.precision;
    if (!manifest.cache_type && options.quantize.value_or(Quantization::f16) != Quantization::f16)
      manifest.cache_type = DType::f16;
  }
  manifest.quantize = options.quantize;
  manifest.keep_float = options.keep_float;
  if (!options.calibration.empty()) manifest.calibration = fs::absolute(options.calibration);
  manifest.keep = options.keep;
  manifest.last = options.last;
  manifest.is_replaceable = options.replaceable;
  return manifest;
}

std::vector<DeviceProfile> profiles_of(const CompileOptions& options) {
  std::vector<DeviceProfile> profiles = find_variants(options.target);
  for (DeviceProfile& profile : profiles) {
    profile = with_installed_compiler(profile);
    profile.uses_tf32 = options.allow_tf32 && backend_of(profile).has_tf32();
    profile.uses_winograd = options.winograd;
  }
  return profiles;
}

std::vector<Manifest> for_each_variant(Manifest first, const Emitted& emitted) {
  if (!first.family.empty()) first.variants = {first.target.variant};
  for (const Variant& later : emitted.later_variants)
    first.variants.push_back(later.profile.variant);
  std::vector<Manifest> all{first};
  for (const auto& [profile, plan, memory] : emitted.later_variants)
    all.push_back(with_steps(first, profile, plan, memory));
  return all;
}

PassObserver dump_into(const fs::path& folder) {
  if (folder.empty()) return {};
  fs::create_directories(folder);
  return [folder, count = 0](std::string_view pass, const Graph& graph) mutable {
    const std::string stem = fmt::format("{:02}-{}", count++, pass);
    write_file(folder / (stem + ".txt"), to_string(graph));
    write_file(folder / (stem + ".dot"), to_dot(graph));
  };
}

}  // namespace

Artifact compile(Graph graph, const CompileOptions& options) try {
  const StandardFloatMode mode;
  check_options(options);
  for (const auto& [input, output] : options.state) graph.state(input, output);
  if (options.auto_state) pair_usual_states(graph);
  if (options.cache_type && graph.states().empty())
    fail("a type for the cache needs a model with state");
  select_outputs(graph, options.keep, options.last);
  check_complete(graph);
  announce_constant_inputs(graph);
  const std::vector<DeviceProfile> profiles = profiles_of(options);
  const DeviceProfile& target = profiles.front();
  const bool is_family = profiles.size() > 1;
  if (is_family && (options.tuning.seconds > 0 || !options.tuning.database.empty()))
    fail("a family cannot be tuned, since a machine measures only its own variant");
  StagedArtifact staged(options.output);
  if (const fs::path& database = options.tuning.database; staged.redirect(database) != database)
    fail("the tuning database {} lies in the output folder, which a compile replaces",
         database.string());

  Manifest manifest = with_choices(options, graph, target);
  if (manifest.cache_type) graph.set_cache_type(*manifest.cache_type);
  std::optional<Samples> samples;
  if (!options.calibration.empty()) {
    if (staged.redirect(options.calibration) != options.calibration)
      fail("the calibration folder lies in the output folder, which a compile replaces");
    manifest.calibration_hash = samples.emplace(options.calibration, graph).hash();
    spdlog::info("calibrating on {} sample{}", samples->count(), samples->count() == 1 ? "" : "s");
  }
  const Narrowing narrowing = narrowing_of(manifest, samples);
  announce_limits(narrowing, profiles.back());
  ProgressBar bar;
  const auto observe = [&, dump = dump_into(staged.redirect(options.dump_passes))](
                           std::string_view pass, const Graph& so_far) {
    if (dump) dump(pass, so_far);
    bar.show(0, fmt::format("optimising: {} is done", pass));
  };
  optimize(graph, manifest.precision, observe, options.replaceable, narrowing);
  std::vector<Variant> variants;
  variants.reserve(profiles.size());
  for (const DeviceProfile& profile : profiles)
    variants.push_back({profile, make_plan(graph, profile)});
  if (options.cache_type && std::ranges::count(variants.front().plan.states, options.cache_type,
                                               &StateLayout::dtype) == 0)
    spdlog::warn(
        "no state is kept in {}: only f32 caches that attention reads outside of a branch can be",
        *options.cache_type);
  const StepTrials trials =
      is_family ? StepTrials{} : tune(variants.front().plan, graph, target, options.tuning);
  const EmitOptions wanted{options.name,
                           options.replaceable ? WeightStorage::external : options.weights,
                           options.static_library};
  Emitted emitted = backend_of(target).emit_family(std::move(variants), wanted);

  if (is_family) manifest.family = profiles;
  std::vector<Manifest> manifests =
      for_each_variant(describe_artifact(options.name, graph, emitted, target, manifest), emitted);
  for (const auto& [step, list] : trials) manifests.front().steps[step].trials = list;
  std::string recipes_hash;
  Checksums checksums;
  if (options.replaceable) {
    recipes_hash = store_recipes(WeightFile::of(emitted), graph, options.name, staged.path());
    for (const auto& [name, weight] : graph.weights()) checksums.update({{name, weight.value}});
    announce_fixed_weights(graph);
  }
  graph = {};  // The plan alone now holds the weights, so the build can free them.
  build_artifact(std::move(emitted), target, wanted, staged.path(), recipes_hash,
                 std::bind_front(&ProgressBar::show, &bar));
  if (options.replaceable) checksums.write(staged.path(), manifests.front());
  std::vector<std::string> files = staged.files();
  std::ranges::transform(manifests, std::back_inserter(files), &Manifest::own_file);
  for (Manifest& one : manifests) {
    one.files = files;
    write_manifest(staged.path(), one);
  }
  staged.publish();
  return Artifact(options.output);
} catch (const fs::filesystem_error& error) {
  fail("{}: {}", error.path1().string(), error.code().message());
}

}  // namespace ingot
