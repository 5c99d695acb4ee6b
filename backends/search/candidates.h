// What a backend offers the tuner. A candidate is known by its name alone: the tuner stores that,
// and a Choice hands it back. A name that the backend no longer lists is ignored.
#pragma once

#include "plan/plan.h"
#include "targets/device_profile.h"

namespace ingot {

inline constexpr std::string_view blas_config = "OpenBLAS";

struct Candidate {
  std::string config;
  Range suits;  ///< The values of the search's size at which it is worth measuring.
};

/// The size that a step's choices go by: the first of its extracted dims that is dynamic.
struct SearchSize {
  std::string name;
  Dim size;
};

SearchSize search_size(const Task& task);

/// As in `M=1`, `M=2..8` and `M=513..`.
std::string range_label(std::string_view name, Range range);

}  // namespace ingot
