// OpenBLAS is loaded in a child process alone, where its threads and its buffers harm nothing.
#include "profiler/blas_baseline.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>
#include <random>
#include <vector>

#include "profiler/timing.h"
#include "profiler/tuning/child_process.h"

namespace ingot {
namespace {

double now_microseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(now).count();
}

std::vector<float> random_floats(int64_t count) {
  std::vector<float> values(count);
  std::minstd_rand random;
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

/// OpenBLAS maps 128 MiB for each thread, and tries for ever if it cannot.
bool has_room_for_openblas(int threads) {
  const size_t bytes = (threads + 2) * (size_t{160} << 20);
  void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

class OpenBlas {
 public:
  explicit OpenBlas(int threads) {
    if (!has_room_for_openblas(threads)) return;
    setenv("OPENBLAS_NUM_THREADS", "1", 1);  // Or it starts one for each core as it loads.
    library_ = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library_) return;
    function<void(int)>("openblas_set_num_threads")(threads);
    sgemv_ = function<Sgemv>("cblas_sgemv");
    sgemm_ = function<Sgemm>("cblas_sgemm");
  }

  bool is_loaded() const { return library_ != nullptr; }

  /// With one row or column a caller would use `sgemv`, which does not pack the matrix.
  void multiply(int m, int n, int k, const float* a, const float* b, float* c) const {
    constexpr int row_major = 101, as_it_is = 111, transposed = 112;
    if (m == 1)
      sgemv_(row_major, transposed, k, n, 1, b, n, a, 1, 0, c, 1);
    else if (n == 1)
      sgemv_(row_major, as_it_is, m, k, 1, a, k, b, 1, 0, c, 1);
    else
      sgemm_(row_major, as_it_is, as_it_is, m, n, k, 1, a, k, b, n, 0, c, n);
  }

 private:
  using Sgemv = void(int, int, int, int, float, const float*, int, const float*, int, float, float*,
                     int);
  using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int,
                     float, float*, int);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_ = nullptr;
  Sgemv* sgemv_ = nullptr;
  Sgemm* sgemm_ = nullptr;
};

double time_here(int64_t batch, int64_t m, int64_t n, int64_t k, int threads, double seconds) {
  const std::vector<float> a = random_floats(batch * m * k), b = random_floats(batch * k * n);
  std::vector<float> c(batch * m * n);
  const OpenBlas blas(threads);
  if (!blas.is_loaded()) return 0;
  const auto time = [&](int calls) {
    const double start = now_microseconds();
    for (int call = 0; call < calls; ++call) {
      for (int64_t i = 0; i < batch; ++i) {
        blas.multiply(static_cast<int>(m), static_cast<int>(n), static_cast<int>(k), &a[i * m * k],
                      &b[i * k * n], &c[i * m * n]);
      }
    }
    return now_microseconds() - start;
  };
  return sample_calls(time, seconds).median;
}

}  // namespace

double time_openblas(int64_t batch, int64_t m, int64_t n, int64_t k, int threads,
                     double seconds) try {
  if (std::min({batch, m, n, k}) <= 0 || std::max({m, n, k}) > std::numeric_limits<int>::max())
    return 0;
  double microseconds = 0;
  run_in_child(
      [&](const SendLine& send) {
        send(fmt::to_string(time_here(batch, m, n, k, threads, seconds)));
      },
      Deadline::max(),
      [&](const std::string& line) {
        std::from_chars(line.data(), line.data() + line.size(), microseconds);
      },
      [] {});
  return microseconds;
} catch (const Error&) {
  return 0;  // There is no process to spare.
}

}  // namespace ingot
