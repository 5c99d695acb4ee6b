// Which instruction sets this processor has. Include it only where the kernels' flags are off.
#pragma once

#include <stdio.h>
#include <string.h>

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ingot::rt {

#ifdef __x86_64__
/// Not by `__builtin_cpu_supports`, whose library differs between toolchains, and fails in Zig's.
struct Cpuid {
  unsigned a = 0, b = 0, c = 0, d = 0;

  Cpuid(unsigned leaf, unsigned part) { __get_cpuid_count(leaf, part, &a, &b, &c, &d); }
};

inline bool has_all(unsigned long long bits, unsigned wanted) { return (bits & wanted) == wanted; }

/// A bit for each kind of register that the system saves.
[[gnu::target("xsave")]] inline unsigned long long saved_registers() {
  return has_all(Cpuid(1, 0).c, bit_OSXSAVE) ? __builtin_ia32_xgetbv(0) : 0;
}
#endif

inline bool has_avx2() {
#ifdef __x86_64__
  constexpr unsigned up_to_256_bits = 0x6;
  return has_all(Cpuid(1, 0).c, bit_AVX | bit_FMA | bit_F16C) && has_all(Cpuid(7, 0).b, bit_AVX2) &&
         has_all(saved_registers(), up_to_256_bits);
#else
  return false;
#endif
}

inline bool has_avx512() {
#ifdef __x86_64__
  constexpr unsigned masks_and_512_bits = 0xe0;
  return has_avx2() &&
         has_all(Cpuid(7, 0).b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) &&
         has_all(saved_registers(), masks_and_512_bits);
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
  return has_avx2() && Cpuid(7, 0).a >= 1 && has_all(Cpuid(7, 1).a, 1U << 4);
#else
  return false;
#endif
}

inline bool has_avx512_vnni() {
#ifdef __x86_64__
  return has_avx512() && has_all(Cpuid(7, 0).c, bit_AVX512VNNI);
#else
  return false;
#endif
}

/// Linux lets a process use the tile registers once it has asked for them, which this does.
inline bool has_amx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned tiles_and_bytes = 3U << 24;
  constexpr long request_permission = 0x1023, tile_data = 18;
  return has_avx512_vnni() && has_all(Cpuid(7, 0).d, tiles_and_bytes) &&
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
