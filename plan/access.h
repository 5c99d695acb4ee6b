// How a step reads and writes buffers.
#pragma once

#include <vector>

#include "graph/op.h"

namespace ingot {

using BufferId = int;

/// The axes that one of a kernel's indices runs over, outermost first. Axes of size 1 are left
/// out, and neighbours that act as one axis are merged.
struct IndexMap {
  struct Axis {
    Dim size, stride;

    bool operator==(const Axis&) const = default;
  };
  std::vector<Axis> axes;

  /// Whether the offset is the index times `stride()`.
  bool is_linear() const { return axes.size() <= 1; }
  /// Of the innermost axis.
  Dim stride() const { return axes.empty() ? 0 : axes.back().stride; }
  /// Whether neighbouring indices are neighbours in memory.
  bool is_dense() const { return axes.empty() || (is_linear() && stride() == 1); }
  /// Whether all indices read the same element.
  bool is_constant() const { return is_linear() && stride() == 0; }
  bool operator==(const IndexMap&) const = default;
};

/// A tensor as a kernel sees it; see kernels/view.h.
struct Access {
  BufferId buffer;
  DType dtype;
  Dim offset;  ///< In elements.
  IndexMap batches, rows, columns;

  bool operator==(const Access&) const = default;
};

/// The elements that a kernel consumes: a program over tensors.
struct Source {
  ScalarProgram program;
  std::vector<Access> inputs;
};

/// What becomes of a kernel's results: an epilogue, which is never empty, and a store.
struct Sink {
  Epilogue epilogue;
  std::vector<Access> operands;
  Access output;
};

}  // namespace ingot
