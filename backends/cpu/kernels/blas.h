// A product by OpenBLAS, for artifacts that were compiled with --allow-blas.
#pragma once

#include "backends/cpu/kernels/lanes.h"
#include "runtime/cpu/executor.h"

// Declared here, so that building needs the library alone.
extern "C" {
void cblas_sgemm(int order, int turn_a, int turn_b, int m, int n, int k, float alpha,
                 const float* a, int a_pitch, const float* b, int b_pitch, float beta, float* c,
                 int c_pitch);
int openblas_get_num_threads();
void openblas_set_num_threads(int threads);
}

namespace ingot::rt {

/// A's rows are dense, and B's rows or its columns. `product` has room for m by n.
template <class M, class N, class K, class A, class B, class Sink>
void blas_gemm(ThreadPool& pool, M m, N n, K k, A a, B b, float* product, Sink sink) {
  constexpr int row_major = 101, as_it_is = 111, transposed = 112;
  constexpr Index most_rows = Index{1} << 30;
  const bool b_is_turned = b.columns != 1;
  // OpenBLAS checks the pitch even of a single row.
  const Index b_pitch = b_is_turned ? max(b.columns, k) : max(b.rows, n);
  const auto narrow = [](Index size) { return static_cast<int>(size); };
  if (openblas_get_num_threads() != pool.threads()) openblas_set_num_threads(pool.threads());
  for (Index row = 0; row < m; row += most_rows) {
    cblas_sgemm(row_major, as_it_is, b_is_turned ? transposed : as_it_is,
                narrow(min(m - row, most_rows)), narrow(n), narrow(k), 1, a.at(0, row, 0),
                narrow(max(a.rows, k)), b.data, narrow(b_pitch), 0, product + row * n, narrow(n));
  }
  const auto sums = view(static_cast<const float*>(product), 0_c, n, 1_c);
  pool.share(m, 4.0 * static_cast<double>(m * n) / width, [=](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row)
      for_lanes(0, row, 0, n, [&](auto at) INGOT_INLINE_LAMBDA { sink(at.load(sums), at); });
  });
}

}  // namespace ingot::rt
