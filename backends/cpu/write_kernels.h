// The body of each task's kernel.
#pragma once

#include "backends/device_profile.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

struct Written {
  std::set<std::string> headers;  ///< Those in kernels/ that the body needs.
  std::string config;             ///< The choices made, for people.
};

Written write_kernel(KernelWriter& out, const MapTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const ReduceTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const ArgReduceTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const ProductTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const GatherTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const MultiGatherTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const LookupTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const RowTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const GroupNormTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const AttentionTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const ScanTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const ConvTask& task, const DeviceProfile& profile);
Written write_kernel(KernelWriter& out, const PoolTask& task, const DeviceProfile& profile);

}  // namespace ingot::cpu
