#pragma once

#include <map>
#include <tuple>

#include "graph/dim_terms.h"
#include "plan/plan.h"

namespace ingot {

/// Numbers the sizes that a run needs, as the runtime's table of formulas (runtime/program.h).
/// What formulas have in common is computed once.
class SizeTable {
 public:
  explicit SizeTable(const Plan& plan);

  int number_of(const Dim& dim);
  /// Of a size that is 1 if the check holds, and else 0.
  int number_of(const ShapeCheck& check);
  /// The numbers of the formulas that depend on these sizes, in order.
  std::vector<int> dependents(const std::vector<int>& sizes) const;

  /// The initialiser of each `Formula`.
  const std::vector<std::string>& rows() const { return rows_; }

 private:
  int number_of(const Dim::Atom& atom);
  int row(std::string_view kind, int64_t left, int64_t right = 0);

  int symbol_count_;
  std::map<std::string, int> symbols_, parts_;
  std::map<std::tuple<std::string_view, int64_t, int64_t>, int> numbers_;
  std::vector<std::string> rows_;
  std::vector<std::vector<int64_t>> operands_;
};

}  // namespace ingot
