#include "backends/source/library_source.h"

#include <spdlog/spdlog.h>

#include "backends/source/c_interface.h"
#include "backends/source/makefile.h"
#include "backends/source/program_source.h"

namespace ingot {
namespace {

constexpr std::string_view data_source = "data.s";

/// Assembly that includes the weights and the blobs, each in a section of its own.
std::string data_assembly(std::vector<Blob> blobs) {
  blobs.push_back({std::string(weights_section.substr(1)), std::string(weights_file)});
  std::string text = "/* The data inside the library. Emitted by ingot. */\n";
  for (const Blob& blob : blobs) {
    text += fmt::format(R"(  .section .{0}, "a", %progbits
  .balign 256
  .globl {0}_begin, {0}_end
  .hidden {0}_begin, {0}_end
{0}_begin:
  .incbin "{1}"
{0}_end:
  .byte 0

)",
                        blob.name, blob.file);
  }
  return text + "  .section .note.GNU-stack, \"\", %progbits\n";
}

LinkJob link_job(const std::string& output, const std::vector<CompileJob>& jobs,
                 const DeviceProfile& profile, const std::vector<std::string>& flags) {
  std::vector<std::string> command{profile.toolchain.compiler, "-o", output};
  command.insert(command.end(), profile.toolchain.flags.begin(), profile.toolchain.flags.end());
  for (const CompileJob& job : jobs) {
    if (job.output.ends_with(".o")) command.push_back(job.output);
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return {output, jobs, {}, command};
}

LinkJob library_job(const SourceTree& tree, const DeviceProfile& profile, const std::string& file) {
  std::vector<std::string> flags(tree.libraries.begin(), tree.libraries.end());
  flags.insert(flags.end(),
               {std::string(data_source), "-shared", "-nodefaultlibs",
                "-Wl,-z,defs,--as-needed,--gc-sections,-soname," + file, "-lm", "-lc", "-lgcc"});
  LinkJob job = link_job(file, tree.jobs, profile, flags);
  job.other_inputs = {std::string(data_source), std::string(weights_file)};
  return job;
}

/// Adds the runner's source to the tree.
LinkJob runner_job(SourceTree& tree, const DeviceProfile& profile) {
  std::vector<CompileJob> jobs;
  for (const char* source : {"runtime/runner/main.cpp", "runtime/runner/arrays.cpp"}) {
    tree.add_embedded(source);
    jobs.push_back(host_job(source, profile));
  }
  return link_job(std::string(runner_file), jobs, profile,
                  {"-s", "-static-libstdc++", "-static-libgcc", "-Wl,--gc-sections", "-ldl"});
}

}  // namespace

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
  std::vector<std::string> command{profile.toolchain.compiler,
                                   "-std=c++20",
                                   "-O2",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-fno-exceptions",
                                   "-fno-rtti",
                                   "-fno-threadsafe-statics",
                                   "-ffunction-sections",
                                   "-I."};
  command.insert(command.end(), profile.toolchain.flags.begin(), profile.toolchain.flags.end());
  command.insert(command.end(), {"-c", source, "-o", output});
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
                  {std::string(data_source), "-r", "-nostdlib", "-Wl,--force-group-allocation"});
}

Emitted emit_library(Plan plan, SourceTree kernels, const DeviceProfile& profile,
                     const EmitOptions& options, bool has_runner) {
  const std::string& name = options.name;
  MemoryPlan memory = plan_memory(plan);
  Emitted library{std::move(plan), std::move(memory), std::move(kernels), "src"};
  const bool is_external =
      choose_storage(options.weights, library.memory.weight_bytes) == WeightStorage::external;
  const std::string included = fmt::format("src/{}", weights_file);
  library.weights_file = is_external ? name + ".weights" : included;
  library.weight_format = is_external ? WeightFormat::mapped : WeightFormat::bare;
  if (is_external) library.header_copy = included;
  library.other_files[name + ".h"] = c_header(name, library.plan);

  SourceTree& tree = library.tree;
  tree.add("program.cpp", program_source(library.plan, library.memory));
  tree.add("exports.cpp", c_exports(name, library.plan));
  add_host_jobs(tree,
                {"program.cpp", "exports.cpp", "runtime/api.cpp", "runtime/flow.cpp",
                 "runtime/shapes.cpp", "runtime/state.cpp",
                 is_external ? "runtime/weights/external.cpp" : "runtime/weights/embedded.cpp"},
                profile);
  library.products = {library_job(tree, profile, library_file(name))};
  if (has_runner) library.products.push_back(runner_job(tree, profile));
  tree.files[std::string(data_source)] = data_assembly(tree.blobs);
  tree.files["Makefile"] = makefile(tree, library.products, profile.toolchain);
  // Where ingot can load the library itself, the runner is left to `make`.
  if (profile.emulator.empty()) library.products.resize(1);
  return library;
}

}  // namespace ingot
