// What all backends share that make a native library.
#pragma once

#include "backends/source/variant_source.h"

namespace ingot {

std::string library_file(const std::string& name, const DeviceProfile& profile);
/// The program of runtime/runner/, which an artifact holds if its profile has an emulator.
std::string runner_file(const DeviceProfile& profile);

/// Embedded or external. Throws if the weights do not fit where they are wanted.
WeightStorage choose_storage(WeightStorage wanted, int64_t weight_bytes);

/// The text of "kernels.h", from the results of `kernel_signature`.
std::string kernels_header(const std::vector<std::string>& signatures);

/// Compiles C++ for the host, in a way that needs no C++ library at run time.
CompileJob host_job(const std::string& source, const DeviceProfile& profile);

/// Gives each source a `host_job`. Those that the tree lacks are taken from the embedded files.
void add_host_jobs(SourceTree& tree, const std::vector<std::string>& sources,
                   const DeviceProfile& profile);

/// Links the library's parts into one object.
LinkJob whole_object_job(const Emitted& emitted, const DeviceProfile& profile);

/// A backend's part of a library.
struct Kernels {
  /// For each variant with code it holds "kernels.h", which declares what the steps call. Its jobs
  /// build that, and the backend's implementation of runtime/device.h.
  SourceTree tree{};
  std::vector<WrittenVariant> variants{};
  std::string processor_header{};  ///< Declares what their tests call.
};

/// With `has_runner`, the Makefile also builds the runner.
Emitted emit_library(Kernels kernels, const EmitOptions& options, bool has_runner);

}  // namespace ingot
