#include "backends/source/library_source.h"

#include <spdlog/spdlog.h>

#include "backends/source/c_interface.h"
#include "backends/source/data_sections.h"
#include "backends/source/makefile.h"
#include "backends/source/old_glibc.h"
#include "backends/source/program_source.h"

namespace ingot {
namespace {

LinkJob link_job(const std::string& output, const std::vector<CompileJob>& jobs,
                 const DeviceProfile& profile, const std::vector<std::string>& flags) {
  std::vector<std::string> command = profile.toolchain.command({"-o", output});
  for (const CompileJob& job : jobs) {
    if (job.output.ends_with(".o")) command.push_back(job.output);
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return {output, jobs, command};
}

std::string system_source(const DeviceProfile& profile) {
  return profile.toolchain.is_for_windows() ? "runtime/system/windows.cpp"
                                            : "runtime/system/linux.cpp";
}

constexpr const char* windows_waits = "-lapi-ms-win-core-synch-l1-2-0";

LinkJob dll_job(const SourceTree& tree, const DeviceProfile& profile, const std::string& name) {
  LinkJob job = link_job(library_file(name, profile), tree.jobs, profile,
                         {std::string(weights_object), "-shared", "-nostdlib++", "-s",
                          windows_waits, "-Wl,--out-implib," + name + ".lib"});
  job.other_outputs = {name + ".lib"};
  return job;
}

LinkJob library_job(SourceTree& tree, const DeviceProfile& profile, const std::string& file) {
  std::vector<std::string> flags(tree.libraries.begin(), tree.libraries.end());
  flags.insert(flags.end(), {std::string(data_but_weights), "-shared",
                             "-Wl,-z,defs,--as-needed,--gc-sections,-soname," + file});
  if (profile.toolchain.is_zig()) {
    flags.insert(flags.end(), {"-nostdlib++", "-s"});
  } else {
    std::ranges::copy(add_glibc_stand_ins(tree, profile), std::back_inserter(flags));
    flags.insert(flags.end(), {"-nodefaultlibs", "-Wl,--no-as-needed", "-lm", "-lc", "-lgcc"});
  }
  LinkJob job = link_job(file, tree.jobs, profile, flags);
  job.lacks_weights = true;
  return job;
}

/// Adds the runner's source to the tree.
LinkJob runner_job(SourceTree& tree, const DeviceProfile& profile) {
  std::vector<CompileJob> jobs;
  for (const std::string& source : std::vector<std::string>{
           "runtime/runner/main.cpp", "runtime/runner/arrays.cpp", system_source(profile)}) {
    tree.add_embedded(source);
    jobs.push_back(host_job(source, profile));
  }
  if (profile.toolchain.is_for_windows())
    return link_job(runner_file(profile), jobs, profile, {"-s", windows_waits});
  return link_job(
      runner_file(profile), jobs, profile,
      {"-s", "-static-libstdc++", "-static-libgcc", "-Wl,--gc-sections", "-ldl", "-pthread"});
}

/// Adds each variant's program, and the table of them all.
Emitted with_programs(Kernels kernels) {
  std::vector<WrittenVariant>& variants = kernels.variants;
  const auto add_source = [&](const std::string& path, std::string text) {
    kernels.tree.add(path, std::move(text));
    kernels.tree.jobs.push_back(host_job(path, variants.front().profile));
  };
  std::vector<StoredWeights> packed;
  for (WrittenVariant& variant : variants) {
    if (!variant.has_code) continue;
    variant.memory = plan_memory(variant.plan);
    const VariantNames names(variant.profile, packed.empty());
    add_source(names.file("program.cpp"), program_source(variant.plan, variant.memory, names));
    packed.push_back(StoredWeights::of(variant.plan, variant.memory));
  }
  SharedWeights shared = share_weights(packed);
  add_source("variants.cpp",
             variants_source(variants, shared.arrangements, kernels.processor_header));

  Emitted library{.plan = std::move(variants.front().plan),
                  .memory = std::move(variants.front().memory),
                  .tree = std::move(kernels.tree),
                  .tree_folder = "src",
                  .weights = std::move(shared.stored)};
  for (WrittenVariant& later : std::span(variants).subspan(1)) {
    if (later.has_code) library.later_variants.push_back(static_cast<Variant&&>(later));
  }
  return library;
}

}  // namespace

std::string library_file(const std::string& name, const DeviceProfile& profile) {
  return profile.toolchain.is_for_windows() ? name + ".dll" : "lib" + name + ".so";
}

std::string runner_file(const DeviceProfile& profile) {
  return profile.toolchain.is_for_windows() ? "runner.exe" : "runner";
}

WeightStorage choose_storage(WeightStorage wanted, int64_t weight_bytes) {
  constexpr int64_t most_embedded_bytes = int64_t{2000} << 20;  // Code reaches data by 32 bits.
  if (wanted == WeightStorage::external) return wanted;
  if (weight_bytes <= most_embedded_bytes) return WeightStorage::embedded;
  const std::string excess =
      fmt::format("the weights take {} MiB, but a library holds at most {} MiB",
                  ceil_div(weight_bytes, 1 << 20), most_embedded_bytes >> 20);
  if (wanted == WeightStorage::embedded)
    fail("{}; `--weights external` keeps them in a file beside it", excess);
  spdlog::warn("{}, so they go into a file beside it, as with `--weights external`", excess);
  return WeightStorage::external;
}

std::string kernels_header(const std::vector<std::string>& signatures) {
  std::string declarations;
  for (const std::string& signature : signatures) declarations += signature + ";\n";
  return fmt::format(R"(// The functions that the steps call. Emitted by ingot.
#pragma once

#include "runtime/element.h"

namespace ingot::rt {{

struct Executor;

{}
}}  // namespace ingot::rt
)",
                     declarations);
}

CompileJob host_job(const std::string& source, const DeviceProfile& profile) {
  std::string output = source.substr(0, source.rfind('.')) + ".o";
  std::ranges::replace(output, '/', '_');
  const std::vector<std::string> usual{"-std=c++20",
                                       "-O2",
                                       "-fPIC",
                                       "-fvisibility=hidden",
                                       "-fno-exceptions",
                                       "-fno-rtti",
                                       "-fno-threadsafe-statics",
                                       "-ffunction-sections",
                                       "-I."};
  std::vector<std::string> command = profile.toolchain.command({"-c", source, "-o", output});
  // The profile's own flags come later, and so prevail.
  command.insert(command.begin() + (profile.toolchain.is_zig() ? 2 : 1), usual.begin(),
                 usual.end());
  return {source, output, command};
}

void add_host_jobs(SourceTree& tree, const std::vector<std::string>& sources,
                   const DeviceProfile& profile) {
  for (const std::string& source : sources) {
    tree.add_embedded(source);
    tree.jobs.push_back(host_job(source, profile));
  }
}

LinkJob whole_object_job(const Emitted& emitted, const DeviceProfile& profile) {
  return link_job("whole_model.o", emitted.products.front().jobs, profile,
                  {std::string(whole_data), "-r", "-nostdlib", "-Wl,--force-group-allocation"});
}

Emitted emit_library(Kernels kernels, const EmitOptions& options, bool has_runner) {
  const std::string& name = options.name;
  const DeviceProfile profile = kernels.variants.front().profile;
  const bool is_family = kernels.variants.size() > 1;
  Emitted library = with_programs(std::move(kernels));
  const bool is_external =
      choose_storage(options.weights, library.weights.bytes) == WeightStorage::external;
  const std::string included = fmt::format("src/{}", weights_file);
  library.weights_file = is_external ? name + ".weights" : included;
  library.weight_format = is_external ? WeightFormat::mapped : WeightFormat::bare;
  if (is_external) library.header_copy = included;
  library.other_files[name + ".h"] = c_header(name, library.plan, is_family);

  SourceTree& tree = library.tree;
  tree.add("exports.cpp", c_exports(name, library.plan, is_family));
  add_host_jobs(
      tree,
      {"exports.cpp", "runtime/api.cpp", "runtime/flow.cpp", "runtime/moves.cpp",
       "runtime/shapes.cpp", "runtime/state.cpp", "runtime/variant.cpp", system_source(profile),
       is_external ? "runtime/weights/external.cpp" : "runtime/weights/embedded.cpp"},
      profile);
  if (profile.toolchain.is_for_windows()) {
    if (is_external || options.also_static)
      fail("for Windows there is only a DLL that holds its weights, up to 2000 MiB of them");
    library.weights_file = fmt::format("src/{}", weights_object);
    library.weight_format = WeightFormat::object;
    library.products = {dll_job(tree, profile, name), runner_job(tree, profile)};
    return library;
  }
  library.products = {library_job(tree, profile, library_file(name, profile))};
  if (has_runner) library.products.push_back(runner_job(tree, profile));
  add_data_sections(tree);
  tree.files["Makefile"] = makefile(tree, library.products, profile.toolchain);
  // Where ingot can load the library itself, the runner is left to `make`.
  if (profile.emulator.empty()) library.products.resize(1);
  return library;
}

}  // namespace ingot
