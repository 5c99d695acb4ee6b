#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// The numbers from which random ops start, 48 bits each: the SplitMix64 sequence of a seed.
struct Seeds {
  uint64_t state = 0;

  Index next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<Index>((bits ^ bits >> 31) >> 16);
  }
};

}  // namespace ingot::rt
