#pragma once

#include "tests/fuzz/graphs/judge.h"

namespace ingot::fuzz {

struct Failure {
  Specimen specimen;
  Verdict verdict;
};

/// Removes outputs and nodes for as long as the specimen still fails.
Failure shrink(Failure failure, const Subject& subject);

}  // namespace ingot::fuzz
