// How a variant makes its packed weights from those that the library stores for all variants.
#pragma once

#include <initializer_list>

#include "runtime/index_math.h"
#include "runtime/system.h"

namespace ingot::rt {

/// All sizes and strides are in bytes.
struct Move {
  enum Kind : uint8_t {
    copy,       ///< `size` bytes at each position of the axes.
    pack,       ///< The same number of bytes, each from two that hold a nibble.
    unpack,     ///< The reverse.
    translate,  ///< The same number of bytes, through the table at `factors`.
    /// At each position: `size` bytes of floats, as the sum of the rows along the last axis, each
    /// times a double from `factors`.
    combine,
  };
  struct Place {
    bool is_stored;  ///< Otherwise it is in the variant's own memory.
    Index offset;
  };
  struct Axis {
    Index count, to_stride, from_stride, factor_stride = 0;
  };

  Kind kind;
  Index to;
  Place from;
  Index size;
  std::initializer_list<Axis> axes{};
  Place factors{};
};

/// With no moves, the stored weights are the variant's.
struct Arrangement {
  Index bytes = 0;
  Index scratch_bytes = 0;  ///< They follow the weights, until the last move.
  std::initializer_list<Move> moves{};
};

/// Owns the result of an arrangement.
class ArrangedWeights {
 public:
  ArrangedWeights() = default;
  ArrangedWeights(const ArrangedWeights&) = delete;
  ArrangedWeights& operator=(const ArrangedWeights&) = delete;
  ~ArrangedWeights() { free_aligned(memory_); }

  /// Replaces the stored weights by the arranged ones. False if there is no memory.
  bool arrange(const Arrangement& arrangement, const char*& weights);

 private:
  void* memory_ = nullptr;
};

}  // namespace ingot::rt
