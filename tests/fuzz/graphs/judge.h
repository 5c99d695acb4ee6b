#pragma once

#include "tests/fuzz/graphs/specimen.h"

namespace ingot::fuzz {

/// The compiler under test.
struct Subject {
  std::string target = "host";
  std::optional<DType> precision{};
  bool is_replaceable = false;
  /// Changes the graph that is compiled, as a faulty pass would.
  std::function<void(Graph&)> planted_bug{};
};

struct Verdict {
  std::string fault;     ///< Empty if there is none.
  std::string output{};  ///< The one that is wrong, unless compiling or running failed.
  size_t round = 0;
  int compared = 0;  ///< Outputs, in all rounds.
  int excused = 0;   ///< Those that differ, but that rounding alone can move as far.
};

/// Compiles the specimens into one artifact, and compares each with the reference. A crash or a
/// hang is a verdict too.
std::vector<Verdict> judge(std::span<const Specimen> specimens, const Subject& subject);

}  // namespace ingot::fuzz
