#include "backends/triton/folds.h"

#include <cmath>

#include "backends/triton/python_text.h"

namespace ingot::triton {

using Kind = Reduce::Kind;

std::string Fold::neutral() const {
  if (kind != Kind::max && kind != Kind::min) return kind == Kind::prod ? "1" : "0";
  if (is_float(dtype)) return python_number(kind == Kind::min ? HUGE_VAL : -HUGE_VAL);
  const int64_t highest = dtype == DType::i64 ? INT64_MAX : INT32_MAX;
  return python_number(kind == Kind::min ? highest : ~highest);
}

std::string Fold::start(int64_t rows, int64_t columns) const {
  return fmt::format("tl.full(({}, {}), {}, {})", rows, columns, neutral(),
                     triton_computed_type(dtype));
}

std::string Fold::masked(const std::string& value, const Place& place) const {
  return fmt::format("tl.where({}, {}, {})", place.mask(), value, neutral());
}

std::string Fold::combine(const std::string& a, const std::string& b) const {
  if (kind == Kind::max || kind == Kind::min)
    return fmt::format("{}imum({}, {})", to_string(kind), a, b);
  return fmt::format("{} {} {}", a, kind == Kind::prod ? '*' : '+', b);
}

std::string Fold::along(const std::string& block, int axis) const {
  return fmt::format("fold_{}({}, {})", to_string(kind == Kind::mean ? Kind::sum : kind), block,
                     axis);
}

}  // namespace ingot::triton
