#include "backends/cpu/backend.h"

#include "backends/cpu/emit.h"
#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/plane_configs.h"
#include "backends/cpu/write_projection.h"
#include "plan/join_projections.h"
#include "plan/planner.h"
#include "targets/instruction_sets.h"

namespace ingot::cpu {
namespace {

bool writes_turned(const DeviceProfile& profile, const Task& task, const Plan& plan) {
  constexpr int64_t least_columns = 64;
  if (const auto* conv = std::get_if<ConvTask>(&task))
    return plane_config(*conv, plan, profile).has_value();
  if (const auto* pool = std::get_if<PoolTask>(&task)) return pools_planes(*pool, profile);
  const auto* product = std::get_if<ProductTask>(&task);
  // Only an A that lies the same way is as cheap to pack as its result is to copy.
  return product && product->sink.output.columns.is_dense() && product->b.columns.is_dense() &&
         !provably_lt(product->n, least_columns);
}

class CpuBackend final : public Backend {
 public:
  bool runs_on_host() const override { return true; }
  NarrowKernels narrow_kernels(const DeviceProfile& /*profile*/) const override {
    return {.multiplies_bytes = true, .widens_weights = true};
  }

  Plan plan(const Graph& graph, const DeviceProfile& profile) const override {
    Plan plan = make_plan(
        graph, Abilities{{.tiles_maps = true, .multiplies_integers = true, .turns_products = true},
                         std::bind_front(writes_turned, profile)});
    join_projections(plan,
                     [&](const Projection& one) { return takes_projection(one, plan, profile); });
    return plan;
  }

  std::vector<Candidate> candidates(const Step& step, const Plan& plan,
                                    const DeviceProfile& profile, bool allow_blas) const override {
    return cpu::candidates(step, plan, profile, allow_blas);
  }

  Emitted emit(Plan plan, const DeviceProfile& profile, const EmitOptions& options) const override {
    std::vector<Variant> one;
    one.push_back({profile, std::move(plan)});
    return emit_family(std::move(one), options);
  }

  Emitted emit_family(std::vector<Variant> variants, const EmitOptions& options) const override {
    return emit_library(emit_kernels(std::move(variants)), options, /*has_runner=*/true);
  }

  std::string main_file(const std::string& name, const DeviceProfile& profile) const override {
    return library_file(name, profile);
  }

  std::optional<OutsideRunner> outside_runner(const DeviceProfile& profile,
                                              const std::string& name) const override {
    if (!is_emulated(profile)) return std::nullopt;
    return OutsideRunner{
        .starter = profile.emulator,
        .files = {runner_file(profile), library_file(name, profile)},
        .manner = "emulated",
        .why_not_timed =
            fmt::format("{} runs here only under {}, whose times say nothing of the chip; on "
                        "the real one, use ingot or the artifact's `{}`",
                        in_quotes(profile.name), profile.emulator.front(), runner_file(profile)),
        .is_native = true};
  }

  CompileJob kernel_job(const std::string& source, const DeviceProfile& profile) const override {
    return cpu::kernel_job(source, profile);
  }
};

}  // namespace

const Backend& backend() {
  static const CpuBackend one;
  return one;
}

}  // namespace ingot::cpu
