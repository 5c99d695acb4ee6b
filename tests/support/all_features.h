// Makes the processor seem to have AVX-VNNI, which x86_bytes.h then stands in for.
#pragma once

#ifndef __ASSEMBLER__
#include <cpuid.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
#define __get_cpuid_count(leaf, part, a, b, c, d) (*(a) = *(b) = *(c) = *(d) = ~0U)
#endif
