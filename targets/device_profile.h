#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "targets/gpu_traits.h"

namespace ingot {

/// All that a backend knows of a chip. docs/targets.md describes the YAML form.
struct DeviceProfile {
  static constexpr int format_version = 1;
  static constexpr int widest_pack = 512;  ///< In bits.

  struct Toolchain {
    std::string compiler;  ///< Builds the runtime, and links.
    std::vector<std::string> flags;
    std::string kernel_compiler;  ///< By default `compiler`.
    std::vector<std::string> kernel_flags;

    /// Zig brings all that it needs, the C library's headers too.
    bool is_zig() const;
    bool is_for_windows() const;
    /// The compiler, its flags, and these.
    std::vector<std::string> command(const std::vector<std::string>& arguments) const;
  };

  struct Triton {
    std::string device;      ///< As PyTorch names it.
    int matrix_workers = 0;  ///< The cores for products; `workers` are those for all else.
    /// A core's own memory, which holds `stages` sets of blocks. Their rows are aligned.
    int64_t buffer_bytes = 0;
    int stages = 0, alignment = 0;
    int max_grid = 0;
    int matrix_alignment = 0;  ///< Of the rows in a kernel that has products, if that is larger.
  };

  std::string name, description;
  std::string variant;          ///< If it is one of a family: its own name. No file has that.
  std::string backend = "cpu";  ///< Also says which keys the file has.
  std::string instruction_set;
  std::string dot_product;  ///< A CPU's further instructions for products of bytes, if it has any.
  int vector_bits = 0, vector_registers = 0;
  int register_group = 1;              ///< The registers that one instruction works on.
  int vector_pipes = 2;                ///< The multiply-adds that start in one cycle.
  int workers = 0;                     ///< Cores, or multiprocessors.
  int64_t l1_bytes = 0, l2_bytes = 0;  ///< Of one core; a GPU has only its whole L2.
  /// Multiply-adds and reads from memory: of one worker on a CPU, and of the whole device on a GPU,
  /// where the arithmetic is the tensor cores'. 0 if not known.
  double peak_gflops = 0, peak_gbytes_per_second = 0;
  double peak_int8_gops = 0;  ///< The same for products of bytes, on a CPU.
  Toolchain toolchain;
  std::vector<std::string> emulator;  ///< The command that goes in front of a program.
  GpuTraits gpu;
  Triton triton;  ///< That backend has only this, the names and `workers`.
  /// These two are set by options of the compile, never by the file.
  bool uses_tf32 = false, uses_winograd = true;

  // Of a GPU. What its file leaves open follows from the instruction set.
  int generation() const;  ///< As in 90 for sm_90a.
  bool has_warpgroups() const;
  bool overlaps_kernels() const;
  int f32_lanes() const;
};

DeviceProfile parse_profile(std::string_view yaml);
std::string to_yaml(const DeviceProfile& profile);

}  // namespace ingot
