#pragma once

#include <cstdint>

namespace ingot {

/// Where an artifact keeps its weights.
enum class WeightStorage : uint8_t {
  automatic,  ///< Embedded if they fit.
  embedded,   ///< Inside the library, which holds up to 2000 MiB.
  external,   ///< In a file beside the library, which maps it.
};

}  // namespace ingot
