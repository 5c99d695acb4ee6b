#include "profiler/blas_baseline.h"

#include <cblas.h>

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include "profiler/timing.h"
#include "runtime/cpu/clock.h"

namespace ingot {
namespace {

std::vector<float> random_floats(int64_t count) {
  std::vector<float> values(count);
  std::minstd_rand random;
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

/// With one row or column a caller would use `sgemv`, which does not pack the matrix.
void multiply(blasint m, blasint n, blasint k, const float* a, const float* b, float* c) {
  if (m == 1)
    cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, c, 1);
  else if (n == 1)
    cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, a, k, b, 1, 0, c, 1);
  else
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
}

/// OpenBLAS has one thread count for the process, and the reference evaluation shares it.
class BlasThreads {
 public:
  explicit BlasThreads(int threads) { openblas_set_num_threads(threads); }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { openblas_set_num_threads(before_); }

 private:
  int before_ = openblas_get_num_threads();
};

}  // namespace

double time_openblas(int64_t batch, int64_t m, int64_t n, int64_t k, int threads, double seconds) {
  if (std::min({batch, m, n, k}) <= 0 || std::max({m, n, k}) > std::numeric_limits<blasint>::max())
    return 0;
  const std::vector<float> a = random_floats(batch * m * k), b = random_floats(batch * k * n);
  std::vector<float> c(batch * m * n);
  const auto time = [&](int calls) {
    const double start = rt::now_microseconds();
    for (int call = 0; call < calls; ++call) {
      for (int64_t i = 0; i < batch; ++i) {
        multiply(static_cast<blasint>(m), static_cast<blasint>(n), static_cast<blasint>(k),
                 &a[i * m * k], &b[i * k * n], &c[i * m * n]);
      }
    }
    return rt::now_microseconds() - start;
  };
  const BlasThreads scope(threads);
  return sample_calls(time, seconds).median;
}

}  // namespace ingot
