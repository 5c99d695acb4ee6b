#include "backends/triton/module.h"

#include "backends/triton/launch_source.h"
#include "backends/triton/library_source.h"
#include "backends/triton/python_text.h"
#include "backends/triton/write_kernels.h"
#include "graph/embedded_files.h"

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
  for (const Buffer& buffer : plan.buffers) check_has_type(buffer.dtype);
  if (plan.has_flow())
    fail(
        "the Triton backend of {} has no branches, loops, random numbers or sizes that depend on "
        "data",
        in_quotes(profile.name));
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
    launches.push_back({kernel.call(name, written.config), kernel});
    std::ranges::copy(launches.back().call.pointers, std::back_inserter(step.call.pointers));
  }
  step.call.kernel = launches.front().call.kernel;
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
  tree.files[std::string(runner_script)] =
      embedded_files().at(fmt::format("backends/triton/kernels/{}", runner_script));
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
  return {.plan = std::move(plan),
          .memory = std::move(memory),
          .tree = std::move(tree),
          .weights_file = name + ".safetensors",
          .weight_format = WeightFormat::safetensors};
}

}  // namespace ingot::triton
