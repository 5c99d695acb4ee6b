#include "plan/plan.h"

namespace ingot {

bool Plan::has_flow() const {
  return !late_dims.empty() ||
         std::ranges::any_of(steps, [](const Step& step) { return step.guard != 1; });
}

bool Plan::is_late(const Dim& size) const {
  if (late_dims.empty()) return false;
  const std::set<std::string> names = size.symbols();
  return std::ranges::any_of(
      late_dims, [&](const Dim& late) { return names.contains(late.symbol_name().value()); });
}

BufferId Plan::add_workspace(DType dtype, const Dim& count) {
  buffers.push_back({Buffer::Kind::workspace, dtype, count});
  return static_cast<BufferId>(buffers.size()) - 1;
}

BufferId Plan::add_constant(const Recipe& recipe) {
  for (auto [known, end] = constants_by_hash.equal_range(recipe.hash()); known != end; ++known) {
    if (buffers[known->second].recipe->has_elements_of(recipe)) return known->second;
  }
  buffers.push_back({Buffer::Kind::constant, recipe.dtype(), recipe.size(), 0, recipe});
  return constants_by_hash.emplace(recipe.hash(), static_cast<BufferId>(buffers.size()) - 1)
      ->second;
}

bool Plan::is_constant(const Access& access) const {
  Shape formulas{access.offset};
  for (const IndexMap* map : {&access.batches, &access.rows, &access.columns}) {
    if (map->is_constant()) continue;
    for (const auto& [size, stride] : map->axes) formulas.insert(formulas.end(), {size, stride});
  }
  return buffers[access.buffer].kind == Buffer::Kind::constant && is_static(formulas);
}

std::optional<Recipe> Plan::read_constant(const Access& access, const Extents& extents) const {
  const Buffer& buffer = buffers[access.buffer];
  if (!is_constant(access)) return std::nullopt;
  Shape sizes, strides;
  for (int i = 0; const IndexMap* map : {&access.batches, &access.rows, &access.columns}) {
    const IndexMap::Axis repeated{extents.at(i++), 0};
    for (const IndexMap::Axis& axis : map->is_constant() ? std::vector{repeated} : map->axes) {
      sizes.push_back(axis.size);
      strides.push_back(axis.stride);
    }
  }
  return buffer.recipe->viewed(evaluate(sizes, {}), evaluate(strides, {}), access.offset.value())
      .reshaped(extents);
}

int64_t Plan::typical(const Dim& dim) const {
  constexpr int64_t typical_size = 64;
  Sizes sizes;
  for (const Symbol& symbol : symbols)
    sizes[symbol.name] = std::clamp(typical_size, symbol.range.min, symbol.range.max);
  try {
    return dim.evaluate(sizes);
  } catch (const Error&) {
    return max_size;  // Many symbols, which cannot all be that large at once.
  }
}

}  // namespace ingot
