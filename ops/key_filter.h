#pragma once

#include <optional>

#include "graph/op.h"

namespace ingot {

/// Which keys each query of an attention may see. Every part broadcasts to the scores, which are
/// f32 [..., queries, keys].
class KeyFilter {
 public:
  KeyFilter(Graph& graph, Shape scores);

  /// The number of each query, as [queries, 1].
  Value queries() const;

  /// Booleans, true where the key counts, or floats to add.
  void set_mask(Value mask);
  void start_at(Value first_key) { first_ = first_key; }
  void end_at(Value last_key, bool may_be_negative = false);

  Value applied_to(Value scores) const;
  /// Zeros for the queries that see no key. Other NaNs stay.
  Value zeroed_without_keys(Value rows) const;

 private:
  Value within_range(Value scores) const;

  Shape scores_;
  Value keys_;
  std::optional<Value> mask_, first_, last_;
  bool may_leave_none_ = false;  ///< Whether `last_` can be negative.
};

}  // namespace ingot
