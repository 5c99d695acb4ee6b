// The instruction sets of the CPU backend. Each has a file in cpu/kernels/isa/, bar `portable`.
#pragma once

#include <span>

#include "targets/device_profile.h"

namespace ingot {

struct InstructionSet {
  std::string_view name;
  int vector_bits;         ///< 0 if chips differ.
  std::string_view needs;  ///< For messages. `{}` stands for the profile's vector bits.
  /// Whether a processor has it: as source for an artifact, likewise, and as a function.
  std::string_view test;
  bool (*is_here)(int vector_bits);
};

std::span<const InstructionSet> instruction_sets();
const InstructionSet& instruction_set_of(const DeviceProfile& profile);

/// As `uname -m` names that of this machine.
std::string host_architecture();

/// Whether this machine's processor has the instructions of a CPU's profile.
bool has_instructions(const DeviceProfile& profile);
/// What such a processor must have, as in "AVX2, FMA and F16C".
std::string needed_instructions(const DeviceProfile& profile);
/// Whether the profile's code runs here through its emulator.
bool is_emulated(const DeviceProfile& profile);

}  // namespace ingot
