#include "backends/backend.h"

#include "plan/planner.h"

namespace ingot {

Plan Backend::plan(const Graph& graph, const DeviceProfile& /*profile*/) const {
  return make_plan(graph);
}

std::vector<Candidate> Backend::candidates(const Step& /*step*/, const Plan& /*plan*/,
                                           const DeviceProfile& /*profile*/,
                                           bool /*allow_blas*/) const {
  return {};
}

Emitted Backend::emit_family(std::vector<Variant> variants, const EmitOptions& options) const {
  expect(variants.size() == 1, "a backend that has families");
  return emit(std::move(variants.front().plan), variants.front().profile, options);
}

std::optional<OutsideRunner> Backend::outside_runner(const DeviceProfile& /*profile*/,
                                                     const std::string& /*name*/) const {
  return std::nullopt;
}

CompileJob Backend::kernel_job(const std::string& /*source*/,
                               const DeviceProfile& /*profile*/) const {
  bug("these kernels do not run on the host");
}

}  // namespace ingot
