// How the processor rounds, and whether it flushes subnormals or traps: a setting of each thread.
#pragma once

#include <stdint.h>

namespace ingot {

/// IEEE 754's defaults until the end of the scope, whatever the caller has set.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    if (!is_standard()) write(standard);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() {
    if (!is_standard()) write(callers_);
  }

 private:
#if defined(__x86_64__)
  static constexpr uint64_t standard = 0x1f80, sticky_flags = 0x3f;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t standard = 0, sticky_flags = 0;
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#elif defined(__riscv)
  static constexpr uint64_t standard = 0, sticky_flags = 0;
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("frrm %0" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("fsrm %0" : : "r"(mode) : "memory"); }
#else
  static constexpr uint64_t standard = 0, sticky_flags = 0;
  static uint64_t read() { return standard; }
  static void write(uint64_t /*mode*/) {}
#endif

  bool is_standard() const { return (callers_ & ~sticky_flags) == standard; }

  uint64_t callers_ = read();
};

}  // namespace ingot
