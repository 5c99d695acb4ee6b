// Finds the pairs of a projection's columns.
#pragma once

#include "plan/plan.h"

namespace ingot {

/// Gathers the maps that read the result of one product.
class ColumnGroups {
 public:
  explicit ColumnGroups(const Projection::Product& product)
      : product_(product), is_taken_(product.n) {}

  /// False unless the step maps all rows of one or two sets of columns, which no other has taken.
  bool add(const Step& map);
  /// With `stores_result`, the product's own sink gets all columns too. Nothing if a set of single
  /// columns has no halves.
  std::optional<std::vector<ColumnGroup>> finish(bool stores_result) &&;

 private:
  /// Its sinks take a sum for each side.
  struct Draft {
    int64_t count;
    std::vector<ColumnGroup::Side> sides;
    std::vector<Sink> sinks{};
  };

  Draft* draft_for(int64_t count, const std::vector<ColumnGroup::Side>& sides);
  Sink own_sink(const Draft& draft, size_t side) const;

  const Projection::Product& product_;
  std::vector<bool> is_taken_;
  std::vector<Draft> drafts_;
};

/// For two products of one shape, if the second's epilogue reads the first's result as it lies.
std::optional<ColumnGroup> gated_group(const Projection::Product& first,
                                       const Projection::Product& second);

}  // namespace ingot
