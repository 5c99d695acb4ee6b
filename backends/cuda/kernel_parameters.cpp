#include "backends/cuda/kernel_parameters.h"

#include <bit>

namespace ingot::cuda {

KernelParameters::KernelParameters(const std::vector<std::string>& declarations,
                                   const KernelCall& call, const Launch& launch, const Plan& plan) {
  const size_t sizes = call.sizes.size(), own = std::min<size_t>(sizes + call.pointers.size(), 64);
  const bool has_table = !plan.states.empty() && !launch.is_large;
  std::vector<std::string> direct;
  for (size_t i = 0; i < declarations.size(); ++i) {
    const std::string& declaration = declarations[i];
    const auto is_weight = [&](const KernelCall::Pointer& pointer) {
      return plan.buffers[pointer.buffer].kind == Buffer::Kind::constant &&
             pointer.offset.is_static();
    };
    if (!has_table || i >= own || (i >= sizes && is_weight(call.pointers[i - sizes]))) {
      direct.push_back(declaration);
      continue;
    }
    loads += fmt::format("  {} = from_table<{}>(table, {});\n", declaration,
                         declaration.substr(0, declaration.rfind(' ')), std::popcount(in_table));
    in_table |= uint64_t{1} << i;
  }
  if (in_table != 0) {
    direct.emplace_back("const Index* table");
    loads.insert(0, "  let_next_kernel_start();\n");
  }
  list = fmt::to_string(fmt::join(direct, ", "));
  if (!launch.row_maps.empty())
    list += fmt::format(",\n    const __grid_constant__ RowMaps<{}> maps", launch.row_maps.size());
}

}  // namespace ingot::cuda
