// Where a run's tensors lie, and between which kernels they pass.
#pragma once

#include "artifact/manifest.h"

namespace ingot::profiling {

/// The ends are named as in "input 0", "kernel 3" and "output 1".
struct Edge {
  std::string from, to;

  bool operator==(const Edge&) const = default;
};

/// The fused graph. A kernel depends on every earlier one that writes to a buffer that it reads.
std::vector<Edge> fused_graph(const Manifest& manifest);

struct Workspace {
  struct Buffer {
    int64_t offset = 0, bytes = 0;
    int first_step = 0, last_step = 0;
  };

  std::vector<Buffer> buffers;
  int64_t bytes = 0;
};

/// As the runtime lays it out for these sizes.
Workspace lay_out_workspace(const Manifest& manifest, const Sizes& sizes);

/// The memory that a whole run reads or writes. Of a table, that is only the rows that it looks up.
int64_t touched_bytes(const Manifest& manifest, const Sizes& sizes);

}  // namespace ingot::profiling
