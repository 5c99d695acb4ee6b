#include "graph/dtype.h"

#include <algorithm>

#include "runtime/element_types.h"

namespace ingot {

static_assert(static_cast<int>(DType::boolean) == INGOT_BOOL &&
              static_cast<int>(DType::u16) == INGOT_U16 &&
              static_cast<size_t>(DType::f8) + 1 == std::size(element_types));

const ElementType& traits(DType dtype) { return element_types[static_cast<int>(dtype)]; }

std::optional<DType> find_dtype(const std::function<bool(const ElementType&)>& test) {
  const ElementType* found = std::ranges::find_if(element_types, test);
  if (found == std::end(element_types)) return std::nullopt;
  return static_cast<DType>(found - element_types);
}

std::string to_string(DType dtype) { return traits(dtype).name; }

std::optional<DType> parse_dtype(std::string_view name) {
  return find_dtype([lower = lower_case(name)](const ElementType& type) {
    return lower == type.name || lower == type.numpy;
  });
}

}  // namespace ingot
