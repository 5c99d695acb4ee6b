#pragma once

#include "backends/source/source_tree.h"
#include "targets/device_profile.h"

namespace ingot {

/// Adds the jobs that let a library load on glibc 2.28, whichever glibc it is linked on. Returns
/// what must stand before libc and libm in that link.
///
/// The linker would tie each function to its newest version, and to the file that has it today.
/// So it first meets stand-ins without versions, and the loader takes what the system has.
std::vector<std::string> add_glibc_stand_ins(SourceTree& tree, const DeviceProfile& profile);

}  // namespace ingot
