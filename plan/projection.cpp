#include "plan/projection.h"

namespace ingot {

std::vector<int64_t> ColumnGroup::Side::all_columns(int64_t count) const {
  std::vector<int64_t> all(count, first);
  for (int64_t i = 0; i < count; ++i) {
    int64_t rest = i;
    for (auto axis = columns.axes.rbegin(); axis != columns.axes.rend();
         rest /= axis++->size.value())
      all[i] += rest % axis->size.value() * axis->stride.value();
  }
  return all;
}

bool Projection::has_one_format() const {
  const auto format_of = [](const Task& any) {
    if (const auto* task = std::get_if<ProductTask>(&any)) return fmt::format("{}", task->b.dtype);
    const auto& task = std::get<CodedProductTask>(any);
    return fmt::format("{} {} {}", to_string(task.encoding), task.scales.dtype,
                       task.zeros.has_value());
  };
  return format_of(products.front().task) == format_of(products.back().task);
}

}  // namespace ingot
