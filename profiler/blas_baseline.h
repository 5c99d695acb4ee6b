#pragma once

#include <cstdint>

namespace ingot {

/// The median microseconds that OpenBLAS takes for `batch` bare f32 products [m, k] x [k, n] on
/// random data, in a loop of about `seconds`. 0 if the product is empty or too large, or if
/// OpenBLAS is not installed or has no room.
double time_openblas(int64_t batch, int64_t m, int64_t n, int64_t k, int threads, double seconds);

}  // namespace ingot
