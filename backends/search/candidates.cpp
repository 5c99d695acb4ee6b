#include "backends/search/candidates.h"

namespace ingot {
namespace {

std::vector<SearchSize> sizes_of_task(const Task& task) {
  if (const auto* t = std::get_if<ProductTask>(&task))
    return {{"M", t->m}, {"batch", t->batch}, {"N", t->n}, {"K", t->k}};
  // By the batch first: one image alone has pixels enough for the last range.
  if (const auto* t = std::get_if<ConvTask>(&task))
    return {{"batch", t->window.batch}, {"M", t->window.output_pixels()}};
  const ReductionSpace* space = reduction_space(task);
  if (space) return {{"M", space->outer * space->inner}, {"K", space->length}};
  return {{"size", 1}};
}

}  // namespace

SearchSize search_size(const Task& task) {
  const std::vector<SearchSize> sizes = sizes_of_task(task);
  const auto dynamic =
      std::ranges::find_if(sizes, [](const SearchSize& s) { return !s.size.is_static(); });
  return dynamic == sizes.end() ? sizes.front() : *dynamic;
}

std::string range_label(std::string_view name, Range range) {
  if (range.min == range.max) return fmt::format("{}={}", name, range.min);
  return fmt::format("{}={}..{}", name, range.min,
                     range.max >= max_size ? "" : std::to_string(range.max));
}

}  // namespace ingot
