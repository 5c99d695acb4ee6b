#pragma once

#include <cstdint>
#include <optional>

namespace ingot {

/// What only a GPU's profile says. All but `shared_bytes` are optional keys.
struct GpuTraits {
  /// The microseconds from which the kernel of a product is chosen, as fitted to an H100.
  struct Costs {
    // On warpgroups: once; in each step of K, for an element of a tile and for a line that is read;
    // and at the end, for an element, and at least for the sums across a cluster.
    double start = 1.1, step_element = 1.6e-5, step_line = 0.0013;
    double end_element = 1.3e-4, cluster_sum = 0.9;
    // The narrow kernel: once, for a round of loads, for a line, and for an element.
    double narrow_start = 0.9, narrow_round = 0.3, narrow_line = 0.0014, narrow_element = 6e-4;
    // A chain against a kernel for each product: a flop in it, and a byte and a kernel outside.
    double chain_flop = 1 / 65e6, byte = 1 / 3e6, kernel = 3;
  };

  int64_t shared_bytes = 0;  ///< The most that one block can have.

  std::optional<bool> warpgroups;  ///< wgmma, the copy engine and clusters.
  std::optional<bool> overlap;     ///< A kernel may start before the one in front of it has ended.

  // Of one multiprocessor.
  int registers = 1 << 16, threads = 2048;
  int reserved_shared_bytes = 1024;  ///< What the system takes for each block.
  int f32_lanes = 0;                 ///< 0 if the file does not say.

  Costs costs;
};

}  // namespace ingot
