#include "backends/triton/module.h"

#include "backends/build/jobs.h"
#include "backends/build/process.h"
#include "backends/source/embedded_files.h"
#include "backends/source/kernel_writer.h"
#include "backends/triton/launch_source.h"
#include "backends/triton/library_source.h"
#include "backends/triton/write_kernels.h"
#include "frontends/safetensors.h"

namespace ingot::triton {
namespace {

template <class T>
concept HasKernels = requires(StepKernels& step, const T& task) { write_kernels(step, task); };

bool has_kernels(const Task& task) {
  if (const auto* scan = std::get_if<ScanTask>(&task)) return scan->source.inputs.empty();
  return std::visit([]<class T>(const T&) { return HasKernels<T>; }, task);
}

void refuse_steps_without_kernels(const Plan& plan, const DeviceProfile& profile) {
  std::map<std::string, std::string> first_nodes;
  for (const Step& step : plan.steps) {
    if (!has_kernels(step.task))
      first_nodes.emplace(step.operations.front(), origin_in_errors(step));
  }
  if (first_nodes.empty()) return;
  std::vector<std::string> list;
  list.reserve(first_nodes.size());
  for (const auto& [op, node] : first_nodes) list.push_back(fmt::format("{} ({})", op, node));
  fail("the Triton backend of {} has no kernel for {}", in_quotes(profile.name),
       fmt::join(list, ", "));
}

/// Fills in the step's call, and adds the kernels that are new to `source`.
std::vector<Launch> write_step(Step& step, Plan& plan, const DeviceProfile& profile,
                               KernelNames& names, std::string& source) {
  StepKernels written{plan, profile};
  std::visit(
      [&]<class T>(const T& task) {
        if constexpr (HasKernels<T>) write_kernels(written, task);
      },
      step.task);
  std::vector<Launch> launches;
  for (const Kernel& kernel : written.kernels) {
    const auto [name, is_new] = names.find_or_add(step, kernel.definition());
    if (is_new) {
      source += fmt::format("# {}\n@triton.jit\ndef {}{}\n\n", describe_step(step), name,
                            kernel.definition());
    }
    launches.push_back({name, kernel});
    for (const Kernel::Parameter& parameter : kernel.parameters()) {
      if (const auto* pointer = std::get_if<KernelCall::Pointer>(&parameter.argument))
        step.call.pointers.push_back(*pointer);
    }
  }
  step.call.kernel = launches.front().name;
  step.call.config = written.config;
  return launches;
}

}  // namespace

Emitted emit_module(Plan plan, const DeviceProfile& profile, const std::string& name) {
  refuse_steps_without_kernels(plan, profile);
  KernelNames names;
  std::string kernels;
  std::vector<std::vector<Launch>> launches;
  launches.reserve(plan.steps.size());
  for (Step& step : plan.steps) launches.push_back(write_step(step, plan, profile, names, kernels));
  MemoryPlan memory = plan_memory(plan);

  SourceTree tree;
  tree.files[std::string(runner_file)] =
      embedded_files().at(fmt::format("backends/triton/kernels/{}", runner_file));
  tree.files[module_file(name)] = fmt::format(
      R"("""The model {0} as Triton kernels. Emitted by ingot.

`Model()` loads {0}.safetensors onto the device, and maps a dict of tensors to a dict of tensors.
"""

import json
import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import ClassVar

import torch
import triton
import triton.language as tl

INTERPRETED = tl.constexpr(os.environ.get("TRITON_INTERPRET") == "1")


{1}{2}{3}{4})",
      name, functions_for(kernels), kernels, launcher_source(),
      model_class(plan, memory, launches, profile.triton.device));
  return {std::move(plan), std::move(memory), std::move(tree)};
}

void write_module(const Emitted& emitted, const std::string& name, const fs::path& folder) {
  write_sources(emitted.tree, folder);
  std::map<std::string, Tensor> weights;
  for (const auto& [buffer, offset] : emitted.memory.weight_offsets)
    weights.emplace(weight_name(buffer), emitted.plan.buffers[buffer].value);
  write_safetensors(folder / weights_file(name), weights);
}

bool is_installed() {
  const std::string test =
      "from importlib.util import find_spec\n"
      "raise SystemExit(not all(map(find_spec, ['triton', 'torch', 'numpy'])))";
  return find_program(std::string(python)) &&
         run_program({std::string(python), "-c", test}, "/").failure.empty();
}

}  // namespace ingot::triton
