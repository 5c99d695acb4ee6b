#include "backends/cuda/backend.h"

#include "backends/cuda/alternate_directions.h"
#include "backends/cuda/candidates.h"
#include "backends/cuda/chain.h"
#include "backends/cuda/emit.h"
#include "backends/cuda/fold_norms.h"
#include "backends/cuda/inline_maps.h"
#include "backends/cuda/lowering.h"
#include "plan/join_projections.h"

namespace ingot::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  bool has_tf32() const override { return true; }
  NarrowKernels narrow_kernels(const DeviceProfile& profile) const override {
    return {.decodes_for_halves = true, .multiplies_fp8 = profile.has_warpgroups()};
  }

  Plan plan(const Graph& graph, const DeviceProfile& profile) const override {
    Plan plan = Backend::plan(graph, profile);
    if (!join_projections(plan, [&](const Projection& one) {
          return few_rows_shortcut(one, profile).has_value();
        }))
      join_chains(plan, profile);
    fold_norms(plan, profile);
    inline_maps(plan);
    alternate_directions(plan);
    return plan;
  }

  std::vector<Candidate> candidates(const Step& step, const Plan& plan,
                                    const DeviceProfile& profile,
                                    bool /*allow_blas*/) const override {
    return cuda::candidates(step, plan, profile);
  }

  Emitted emit(Plan plan, const DeviceProfile& profile, const EmitOptions& options) const override {
    Kernels kernels{emit_kernels(plan, profile)};
    kernels.variants.push_back({{profile, std::move(plan)}});
    return emit_library(std::move(kernels), options, /*has_runner=*/false);
  }

  std::string main_file(const std::string& name, const DeviceProfile& profile) const override {
    return library_file(name, profile);
  }
};

}  // namespace

const Backend& backend() {
  static const CudaBackend one;
  return one;
}

}  // namespace ingot::cuda
