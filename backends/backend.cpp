#include "backends/backend.h"

#include "backends/cpu/abilities.h"
#include "backends/cuda/chain.h"
#include "backends/plan/planner.h"
#include "backends/source/c_interface.h"
#include "backends/source/program_source.h"
#include "backends/triton/module.h"

namespace ingot {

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

Plan make_plan(const Graph& graph, const DeviceProfile& profile) {
  const bool is_cpu = profile.backend == DeviceProfile::Backend::cpu;
  Plan plan = make_plan(graph, is_cpu ? cpu::abilities(profile) : Abilities{});
  if (profile.backend == DeviceProfile::Backend::cuda) cuda::join_chains(plan, profile);
  return plan;
}

Emitted emit(Plan plan, const DeviceProfile& profile, const std::string& name) {
  if (profile.backend == DeviceProfile::Backend::triton)
    return triton::emit_module(std::move(plan), profile, name);
  SourceTree tree = profile.backend == DeviceProfile::Backend::cpu ? emit_cpu(plan, profile)
                                                                   : emit_cuda(plan, profile);
  MemoryPlan memory = plan_memory(plan);
  tree.add("program.cpp", program_source(plan, memory));
  tree.add("exports.cpp", c_exports(name));
  add_host_jobs(tree, {"program.cpp", "exports.cpp", "runtime/api.cpp", "runtime/shapes.cpp"},
                profile);
  return {std::move(plan), std::move(memory), std::move(tree)};
}

}  // namespace ingot
