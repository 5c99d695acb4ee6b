#pragma once

#include "runtime/cuda/launch_list.h"

namespace ingot::rt {

/// CUDA graphs for the lists of launches that were replayed last.
///
/// A graph serves every list with its kernels. Grids and arguments are compared at each replay and
/// patched where they differ, so new sizes, pointers or workspaces never meet a stale graph.
class GraphCache {
 public:
  ingot_status replay(const Device& device, const LaunchList& launches, cuda::Stream stream,
                      ingot_error* error);
  void clear(const Device& device);

 private:
  static constexpr int capacity = 16;
  /// Graphs of the same kernels, so that a caller who goes round a few sizes needs no patches.
  static constexpr int most_alike = 4;

  struct Entry {
    LaunchList launches;
    Array<cuda::GraphNode> nodes;
    cuda::Graph graph = nullptr;
    cuda::GraphExec executable = nullptr;
    uint64_t last_use = 0;

    ingot_status build(const Device& device, const LaunchList& wanted, ingot_error* error);
    ingot_status patch(const Device& device, const LaunchList& wanted, ingot_error* error);
    void clear(const Device& device);
  };

  /// An entry that has the kernels of `launches`, or else the stalest one, cleared.
  Entry& find(const Device& device, const LaunchList& launches);

  Entry entries_[capacity];
  uint64_t replays_ = 0;
};

}  // namespace ingot::rt
