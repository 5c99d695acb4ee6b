#include "backends/cpu/abilities.h"

#include "backends/cpu/plane_configs.h"

namespace ingot::cpu {

Abilities abilities(const DeviceProfile& profile) {
  const auto writes_turned = [profile](const Task& task, const Plan& plan) {
    constexpr int64_t least_columns = 64;
    if (const auto* conv = std::get_if<ConvTask>(&task))
      return plane_config(*conv, plan, profile).has_value();
    if (const auto* pool = std::get_if<PoolTask>(&task)) return pools_planes(*pool, profile);
    const auto* product = std::get_if<ProductTask>(&task);
    // Only an A that lies the same way is as cheap to pack as its result is to copy.
    return product && product->sink.output.columns.is_dense() && product->b.columns.is_dense() &&
           !provably_lt(product->n, least_columns);
  };
  return {.tiles_maps = true,
          .multiplies_integers = true,
          .turns_products = true,
          .writes_turned = writes_turned};
}

}  // namespace ingot::cpu
