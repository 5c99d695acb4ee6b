#include "frontends/onnx/implied_ranges.h"

#include <numeric>

#include "graph/dim_parts.h"
#include "graph/dim_terms.h"

namespace ingot {
namespace {

bool fails_throughout(const ShapeCheck& check, DimRanges dims, const std::string& name,
                      Range range) {
  dims[name] = range;
  const auto restated = [&](const Dim& dim) {
    return parse_dim(stored_text(dim),
                     [&](const std::string& s) { return Dim::symbol(s, dims[s]); });
  };
  try {
    std::vector<Comparison> any_of;
    any_of.reserve(check.any_of.size());
    for (const auto& [left, right, or_less] : check.any_of)
      any_of.push_back({restated(left), restated(right), or_less});
    return !Validity().require_any(any_of, "it fails");
  } catch (const Error&) {
    return false;  // The proof overflowed.
  }
}

/// Where the sizes from `end` toward `other_end` stop being known to fail.
int64_t first_kept(int64_t end, int64_t other_end,
                   const std::function<bool(int64_t, int64_t)>& fails_between) {
  if (!fails_between(end, end)) return end;
  int64_t lost = end, kept = other_end;
  while (std::abs(kept - lost) > 1) {
    const int64_t middle = std::midpoint(lost, kept);
    (fails_between(lost, middle) ? lost : kept) = middle;
  }
  return kept;
}

}  // namespace

Dim ImpliedRanges::dim(Graph& graph, const std::string& name) {
  if (const auto known = symbols_.find(name); known != symbols_.end()) return known->second;
  return symbols_[name] = graph.dim(name, ranges_[name]);
}

void ImpliedRanges::narrow_by(const ShapeCheck& check) {
  DimRanges dims;
  for (const Comparison& comparison : check.any_of) {
    for (const Dim& side : {comparison.left, comparison.right}) {
      if (!written_out(side)) return;
      for (const std::string& name : side.symbols()) {
        if (!symbols_.contains(name)) return;  // It depends on data.
        dims[name] = ranges_.at(name);
      }
    }
  }
  // A check that ties many dimensions together hardly ever rules out a size of one alone.
  constexpr size_t most_dims = 8;
  if (dims.size() > most_dims) return;
  for (auto& [name, known] : dims) {
    const auto fails = [&, &name = name](int64_t a, int64_t b) {
      return fails_throughout(check, dims, name, {std::min(a, b), std::max(a, b)});
    };
    Range range = known;
    range.min = first_kept(range.min, range.max, fails);
    range.max = first_kept(range.max, range.min, fails);
    if (range == known || range.min >= range.max) continue;
    ranges_[name] = known = range;
    narrow_symbol(symbols_.at(name), range);
    ++narrowings_;
  }
}

}  // namespace ingot
