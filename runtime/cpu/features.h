// Which instruction sets this processor has. Include it only where the kernels' flags are off.
#pragma once

#include <stdio.h>
#include <string.h>

#include <sys/auxv.h>
#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace ingot::rt {

#ifdef __x86_64__
/// Older versions of Clang have no name for it in `__builtin_cpu_supports`.
inline bool has_f16c() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_F16C) != 0;
}
#endif

inline bool has_avx2() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
#else
  return false;
#endif
}

inline bool has_avx512() {
#ifdef __x86_64__
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

inline bool has_neon() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0;
#else
  return false;
#endif
}

inline bool has_avx_vnni() {
#ifdef __x86_64__
  unsigned a = 0, b = 0, c = 0, d = 0;
  return has_avx2() && __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 && (a & 1U << 4) != 0;
#else
  return false;
#endif
}

inline bool has_avx512_vnni() {
#ifdef __x86_64__
  return has_avx512() && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

/// Linux lets a process use the tile registers once it has asked for them, which this does.
inline bool has_amx() {
#ifdef __x86_64__
  constexpr unsigned tiles_and_bytes = 3U << 24;
  constexpr long request_permission = 0x1023, tile_data = 18;
  unsigned a = 0, b = 0, c = 0, d = 0;
  return has_avx512_vnni() && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 &&
         (d & tiles_and_bytes) == tiles_and_bytes &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return false;
#endif
}

inline bool has_sdot() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

inline bool has_i8mm() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP2) & 1UL << 13) != 0;  // Older C libraries have no name for it.
#else
  return false;
#endif
}

/// No flag tells of a maker's own extension, so this goes by the core's name.
inline bool has_vmadot() {
  bool found = false;
#ifdef __riscv
  if (FILE* file = fopen("/proc/cpuinfo", "re")) {
    for (char line[512]; !found && fgets(line, sizeof line, file);)
      found = strstr(line, "spacemit,x60") != nullptr;
    fclose(file);
  }
#endif
  return found;
}

/// The length of RISC-V's vector registers; 0 without them.
inline int rvv_vector_bits() {
#ifdef __riscv
  if ((getauxval(AT_HWCAP) & 1UL << ('V' - 'A')) == 0) return 0;
  unsigned long bytes = 0;
  asm volatile("csrr %0, 0xc22" : "=r"(bytes));  // vlenb, whose name needs the extension.
  return static_cast<int>(8 * bytes);
#else
  return 0;
#endif
}

}  // namespace ingot::rt
