#pragma once

#include <cstdint>
#include <string>

namespace ingot {

/// This machine's first core, and the caches that it reaches. What is not known is empty, or 0.
struct Processor {
  std::string name;
  int arm_part = 0;  ///< The number of a core that Arm designed, as 0xd0c for the Neoverse N1.
  int64_t l1_bytes = 0, l2_bytes = 0, l3_bytes = 0;  ///< For data.
};

Processor this_processor();

}  // namespace ingot
