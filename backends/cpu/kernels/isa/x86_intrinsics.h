// The parts of <immintrin.h> that the kernels use. All of it takes longer to read than a small
// model's kernels take to compile.
#pragma once

#if defined(_IMMINTRIN_H_INCLUDED) || defined(__IMMINTRIN_H) || \
    (defined(INGOT_ISA_avx512) && !defined(__AVX512F__))  // The tests may emulate it.
#include <immintrin.h>
#else
// The parts insist on GCC's or Clang's guard of the whole, and on this order.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// clang-format off
#define _IMMINTRIN_H_INCLUDED
#define __IMMINTRIN_H
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#ifdef __AVX512F__
#include <avx512fintrin.h>
#include <avx512dqintrin.h>
#endif
#undef _IMMINTRIN_H_INCLUDED
#undef __IMMINTRIN_H
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
