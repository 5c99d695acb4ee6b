// A long min, max, quotient or broadcast is a *part*: it has a name, `#` and a hash, and the
// formulas that contain it print that name. So their text grows with the work that made them, even
// where each step uses the last one twice.
#pragma once

#include "graph/dim.h"

namespace ingot {

/// The formula with no part left in it, unless that takes more than 4096 characters.
std::optional<std::string> written_out(const Dim& dim);

/// For a text that may come with the definitions of its parts.
inline std::string stored_text(const Dim& dim) {
  const std::optional<std::string> whole = written_out(dim);
  return whole ? *whole : to_string(dim);
}

/// Collects the definitions that some formulas need.
class DimParts {
 public:
  struct Part {
    std::string name;
    std::string_view function;
    Dim left, right;
  };

  void add(const Dim& dim);
  /// Each comes after those that it uses.
  const std::vector<Part>& list() const { return list_; }

 private:
  std::set<std::string> names_;
  std::vector<Part> list_;
};

}  // namespace ingot
