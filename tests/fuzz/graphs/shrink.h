#pragma once

#include "tests/fuzz/graphs/judge.h"

namespace ingot::fuzz {

struct Failure {
  Recipe recipe;
  Verdict verdict;
};

/// Removes outputs and nodes for as long as the recipe still fails.
Failure shrink(Failure failure, const Subject& subject);

}  // namespace ingot::fuzz
