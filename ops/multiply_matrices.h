#pragma once

#include "ops/gemm.h"

namespace ingot {

/// The reference's C[m, n] = A[m, k] x B[k, n], on the caller's thread.
void multiply_matrices(const double* a, const double* b, double* c, int64_t m, int64_t n, int64_t k,
                       Layout layout);

}  // namespace ingot
