#pragma once

#include "backends/emitted.h"
#include "backends/search/candidates.h"
#include "passes/quantization/narrowing.h"

namespace ingot {

/// The program in which an artifact runs that ingot cannot load. It takes `--inputs` and
/// `--outputs`.
struct OutsideRunner {
  std::vector<std::string> starter;  ///< An emulator or an interpreter.
  std::vector<std::string> files;    ///< Of the artifact. Their paths follow the starter.
  std::string manner;                ///< As in "emulated".
  std::string why_not_timed;
  bool is_native;  ///< It is runtime/runner/, and has all its flags.
  /// If the starter is not enough: its arguments that test for the rest, and what that is.
  std::vector<std::string> probe{};
  std::string needs{};
};

/// All that the rest of ingot knows of a kind of device.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Whether kernels run in the caller's threads. Otherwise a run only queues them on a device.
  virtual bool runs_on_host() const { return false; }
  virtual bool has_tf32() const { return false; }
  virtual NarrowKernels narrow_kernels(const DeviceProfile& /*profile*/) const { return {}; }

  /// The steps of an optimised graph.
  virtual Plan plan(const Graph& graph, const DeviceProfile& profile) const;
  /// What the tuner may try for a step.
  virtual std::vector<Candidate> candidates(const Step& step, const Plan& plan,
                                            const DeviceProfile& profile, bool allow_blas) const;
  /// Fills in each step's call. It may add buffers to the plan.
  virtual Emitted emit(Plan plan, const DeviceProfile& profile,
                       const EmitOptions& options) const = 0;
  /// The same for the variants of a family, in one artifact.
  virtual Emitted emit_family(std::vector<Variant> variants, const EmitOptions& options) const;
  /// The file of an artifact that its user loads.
  virtual std::string main_file(const std::string& name, const DeviceProfile& profile) const = 0;

  /// Nothing if ingot loads the artifact itself.
  virtual std::optional<OutsideRunner> outside_runner(const DeviceProfile& profile,
                                                      const std::string& name) const;
  /// Compiles a file that includes the kernels, if they run on the host.
  virtual CompileJob kernel_job(const std::string& source, const DeviceProfile& profile) const;
};

const Backend& backend_of(const DeviceProfile& profile);

inline Plan make_plan(const Graph& graph, const DeviceProfile& profile) {
  return backend_of(profile).plan(graph, profile);
}

inline Emitted emit(Plan plan, const DeviceProfile& profile, const EmitOptions& options = {}) {
  return backend_of(profile).emit(std::move(plan), profile, options);
}

}  // namespace ingot
