// Not by a BLAS: OpenBLAS starts a thread for each core as it loads, and never returns if a limit
// on the address space denies them their buffers.
#include "ops/multiply_matrices.h"

#include <Eigen/Core>

namespace ingot {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace

void multiply_matrices(const double* a, const double* b, double* c, int64_t m, int64_t n, int64_t k,
                       Layout layout) {
  using Factor = Eigen::Map<const RowMajorMatrix>;
  RowMajorMatrix turned_a;  // A copy is rarely needed, and halves the kernels to build.
  if (a_is_column_major(layout)) a = (turned_a = Factor(a, k, m).transpose()).data();
  Eigen::Map<RowMajorMatrix> product(c, m, n);
  if (b_is_column_major(layout))
    product.noalias() = Factor(a, m, k) * Factor(b, n, k).transpose();
  else
    product.noalias() = Factor(a, m, k) * Factor(b, k, n);
}

}  // namespace ingot
