// What each backend provides, and the part of the source that all share.
#pragma once

#include "backends/device_profile.h"
#include "backends/plan/memory.h"
#include "backends/source/source_tree.h"

namespace ingot {

// A backend fills in each step's call, and may add buffers to the plan. Its tree holds "kernels.h",
// which declares the functions of those calls, and the jobs that build them and the backend's
// implementation of runtime/device.h.
SourceTree emit_cpu(Plan& plan, const DeviceProfile& profile);
SourceTree emit_cuda(Plan& plan, const DeviceProfile& profile);

/// The text of "kernels.h", from the results of `kernel_signature`.
std::string kernels_header(const std::vector<std::string>& signatures);

/// Compiles C++ for the host, in a way that needs no C++ library at run time.
CompileJob host_job(const std::string& source, const DeviceProfile& profile);

/// The same for a file that includes CPU kernels.
CompileJob cpu_kernel_job(const std::string& source, const DeviceProfile& profile);

/// Gives each source a `host_job`. Those that the tree lacks are taken from the embedded files.
void add_host_jobs(SourceTree& tree, const std::vector<std::string>& sources,
                   const DeviceProfile& profile);

/// The steps of an optimised graph, as the target's backend wants them.
Plan make_plan(const Graph& graph, const DeviceProfile& profile);

/// A whole library's source, less its weights.
struct Emitted {
  Plan plan;
  MemoryPlan memory;
  SourceTree tree;
};

Emitted emit(Plan plan, const DeviceProfile& profile, const std::string& name);

}  // namespace ingot
