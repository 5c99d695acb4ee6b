#pragma once

#include "runtime/cuda/gpu.h"
#include "runtime/cuda/launch.h"

namespace ingot::rt {

/// The launches of one run, in order. Noting them first costs far less than making them, and lets
/// a run see whether a graph that it has is still right.
class LaunchList {
 public:
  size_t size() const { return launches_.size(); }
  void clear();
  ingot_status add(int kernel, Grid grid, const Argument* arguments, int count, const RowMap* maps,
                   int map_count, ingot_error* error);
  /// The arguments that kernels read from device memory, and telling them where that is.
  const Array<Index>& table() const { return table_; }
  void place_table(const void* address);
  /// The copy serves for comparisons only.
  [[nodiscard]] bool assign(const LaunchList& other);

  bool has_kernels_of(const LaunchList& other) const;
  // For a list of the same kernels.
  bool has_grids_of(const LaunchList& other) const;
  bool has_launch_of(const LaunchList& other, size_t i) const;

  ingot_status enqueue(const Device& device, cuda::Stream stream, ingot_error* error) const;

  /// Launch `i` as the driver takes it. The result points into this list.
  cuda::KernelNode node(const Device& device, size_t i) const;

 private:
  struct Launch {
    int kernel;
    unsigned blocks, slices;
    size_t first_word, word_count;

    bool operator==(const Launch&) const = default;
  };

  Array<Launch> launches_;
  Array<Index> words_, table_;
  Array<size_t> table_words_;  ///< Those that hold offsets into the table.
  Array<void*> addresses_;     ///< Of the words, as `node` fills them in.
};

}  // namespace ingot::rt
