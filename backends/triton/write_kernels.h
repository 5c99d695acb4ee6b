// The kernels of each kind of task that the backend has.
#pragma once

#include <deque>

#include "backends/triton/kernel.h"
#include "targets/device_profile.h"

namespace ingot::triton {

/// The kernels of one step, in the order of their launches.
struct StepKernels {
  Plan& plan;
  const DeviceProfile& profile;
  std::deque<Kernel> kernels{};
  std::string config{};

  Kernel& on_vector_cores(const Dim& tasks) { return add(tasks, profile.workers); }
  Kernel& on_matrix_cores(const Dim& tasks) { return add(tasks, profile.triton.matrix_workers); }

 private:
  Kernel& add(const Dim& tasks, int workers) {
    return kernels.emplace_back(plan, tasks, std::min(workers, profile.triton.max_grid));
  }
};

void write_kernels(StepKernels& step, const MapTask& task);
void write_kernels(StepKernels& step, const LookupTask& task);
void write_kernels(StepKernels& step, const GatherTask& task);
void write_kernels(StepKernels& step, const MultiGatherTask& task);
/// Only for iota, the one scan that reads no tensor.
void write_kernels(StepKernels& step, const ScanTask& task);
void write_kernels(StepKernels& step, const ReduceTask& task);
void write_kernels(StepKernels& step, const ArgReduceTask& task);
void write_kernels(StepKernels& step, const RowTask& task);
void write_kernels(StepKernels& step, const GroupNormTask& task);
void write_kernels(StepKernels& step, const ProductTask& task);
void write_kernels(StepKernels& step, const AttentionTask& task);
void write_kernels(StepKernels& step, const ConvTask& task);
void write_kernels(StepKernels& step, const PoolTask& task);

}  // namespace ingot::triton
