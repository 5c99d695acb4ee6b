#pragma once

#include "artifact/bound_call.h"

namespace ingot {

/// What a step does in one run, over all the times that it is taken.
struct StepWork {
  double flops = 0, bytes = 0;
  int64_t times_taken = 0;
  Extents product{};  ///< As it last was.
};

/// A model with flow is run for this, and the call then knows the late sizes.
std::vector<StepWork> work_of_steps(const BoundCall& call);

}  // namespace ingot
