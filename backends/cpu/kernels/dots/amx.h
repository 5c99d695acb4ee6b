// Intel's tile registers, beside VNNI. One instruction multiplies up to 16 rows of 64 bytes with 16
// columns, whose weights lie as they do for VNNI.
#pragma once

#include "backends/cpu/kernels/dots/vnni.h"

namespace ingot::rt {

/// This thread's eight tiles, while it lives. The first four hold sums, the next two rows of A, and
/// the last two weights.
class TileRegisters {
 public:
  static constexpr int first_a = 4, first_b = 6, row_bytes = 64, most_rows = 16;

  TileRegisters() = default;
  TileRegisters(const TileRegisters&) = delete;
  TileRegisters& operator=(const TileRegisters&) = delete;
  ~TileRegisters() {
    if (is_configured_) asm volatile("tilerelease");
  }

  /// For products of `rows` by `terms`. Only the first call counts.
  void configure(int rows, int terms) {
    if (is_configured_) return;
    is_configured_ = true;
    struct alignas(64) {
      uint8_t palette = 1, unused[15]{};
      uint16_t bytes[16]{};
      uint8_t rows[16]{};
    } config;
    for (int i = 0; i < first_b + 2; ++i) {
      config.bytes[i] = static_cast<uint16_t>(i >= first_a && i < first_b ? terms : row_bytes);
      config.rows[i] = static_cast<uint8_t>(i >= first_b ? terms / Dot::depth : rows);
    }
    asm volatile("ldtilecfg %0" ::"m"(config));
  }

  template <int tile>
  INGOT_KERNEL_INLINE static void clear() {
    asm volatile("tilezero %%tmm%c0" ::"i"(tile));
  }
  /// Pitches are in bytes.
  template <int tile>
  INGOT_KERNEL_INLINE static void load(const void* from, Index pitch) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(pitch), "i"(tile) : "memory");
  }
  /// From L2, without pushing anything out of L1.
  template <int tile>
  INGOT_KERNEL_INLINE static void stream(const void* from, Index pitch) {
    asm volatile("tileloaddt1 (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(pitch), "i"(tile) : "memory");
  }
  template <int tile>
  INGOT_KERNEL_INLINE static void store(void* to, Index pitch) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(to), "r"(pitch), "i"(tile) : "memory");
  }
  /// The weights are signed.
  template <int sums, int a, int b, bool a_is_signed>
  INGOT_KERNEL_INLINE static void add() {
    if constexpr (a_is_signed)  // NOLINT(bugprone-branch-clone): the instructions differ.
      asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(sums), "i"(a), "i"(b));
    else
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(sums), "i"(a), "i"(b));
  }

 private:
  bool is_configured_ = false;
};

}  // namespace ingot::rt
