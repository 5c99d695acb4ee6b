// The geometry of non-maximum suppression, for the reference and for every device.
#pragma once

#include "runtime/element.h"

namespace ingot::rt {

struct Box {
  float top, left, bottom, right;

  /// From any two opposite corners.
  INGOT_INLINE static Box of(float y0, float x0, float y1, float x1) {
    return {lower(y0, y1), lower(x0, x1), higher(y0, y1), higher(x0, x1)};
  }

  /// Whether the intersection is more than that share of the union.
  INGOT_INLINE bool overlaps(const Box& other, float threshold) const {
    const float height = lower(bottom, other.bottom) - higher(top, other.top),
                width = lower(right, other.right) - higher(left, other.left);
    if (!(height > 0 && width > 0)) return false;
    const float shared = height * width;
    return shared / (area() + other.area() - shared) > threshold;
  }

 private:
  INGOT_INLINE static float lower(float a, float b) { return a < b ? a : b; }
  INGOT_INLINE static float higher(float a, float b) { return a < b ? b : a; }
  INGOT_INLINE float area() const { return (bottom - top) * (right - left); }
};

/// A threshold of NaN lets all pass.
INGOT_INLINE bool is_candidate(float score, float threshold) {
  return score > threshold || threshold != threshold;
}

}  // namespace ingot::rt
