#pragma once

#include <stdint.h>

namespace ingot::rt {

/// How a file of external weights begins; they follow at once. The library holds a copy, by which
/// it knows its own file.
struct WeightsHeader {
  char magic[16] = "ingot weights\n";
  uint64_t version = 1;
  uint64_t weight_bytes = 0;
  char hash[32] = {};  ///< In hexadecimal: of the weights, or if replaceable of their recipes.
  char padding[192] = {};
};

}  // namespace ingot::rt
