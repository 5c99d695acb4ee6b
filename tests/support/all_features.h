// Makes the processor seem to have AVX-512 and VNNI, which other headers then stand in for.
#pragma once

#ifndef __ASSEMBLER__
#include <cpuid.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define __get_cpuid_count(leaf, part, a, b, c, d) (*(a) = *(b) = *(c) = *(d) = ~0U)
#define __builtin_ia32_xgetbv(number) ~0ULL
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
