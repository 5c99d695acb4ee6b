#include "targets/instruction_sets.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "graph/error.h"
#include "runtime/cpu/features.h"
#include "targets/dot_products.h"

namespace ingot {
namespace {

constexpr std::array<InstructionSet, 5> known_sets{{
    {"avx2", 256, "AVX2, FMA and F16C", "has_avx2()", [](int) { return rt::has_avx2(); }},
    {"avx512", 512, "AVX-512 (F, DQ, BW and VL)", "has_avx512()",
     [](int) { return rt::has_avx512(); }},
    {"neon", 128, "Arm's NEON", "has_neon()", [](int) { return rt::has_neon(); }},
    {"rvv", 0, "RISC-V vectors of {} bits", "rvv_vector_bits() == {}",
     [](int bits) { return rt::rvv_vector_bits() == bits; }},
    {"portable", 128, "the compiler's default instructions", "true", [](int) { return true; }},
}};

}  // namespace

std::span<const InstructionSet> instruction_sets() { return known_sets; }

const InstructionSet& instruction_set_of(const DeviceProfile& profile) {
  const auto* set = std::ranges::find(known_sets, profile.instruction_set, &InstructionSet::name);
  expect(set != known_sets.end(), "the profile of a CPU");
  return *set;
}

std::string host_architecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

bool has_instructions(const DeviceProfile& profile) {
  return instruction_set_of(profile).is_here(profile.vector_bits);
}

std::string needed_instructions(const DeviceProfile& profile) {
  return fmt::format(fmt::runtime(instruction_set_of(profile).needs), profile.vector_bits);
}

bool is_emulated(const DeviceProfile& profile) {
  // Portable code is for whatever its compiler builds for, so only the profile can tell.
  return !profile.emulator.empty() &&
         (profile.instruction_set == "portable" || profile.toolchain.is_for_windows() ||
          !has_instructions(profile));
}

}  // namespace ingot
