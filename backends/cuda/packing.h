#pragma once

#include "backends/cuda/kernels/configs.h"
#include "graph/tensor.h"

namespace ingot::cuda {

/// Copies the rows of [batch, N, K], a vector at a time, to `offset(batch, row, column)` in
/// `packed`.
template <class Offset>
void scatter_rows(const Tensor& b, Tensor& packed, Offset offset) {
  const int64_t n = b.shape()[1], k = b.shape()[2], bytes = size_of(b.dtype());
  const int64_t width = rt::vector_bytes / bytes;
  const auto from = b.bytes();
  const auto to = packed.bytes();
  for (int64_t row = 0; row < b.shape()[0] * n; ++row) {
    for (int64_t column = 0; column < k; column += width) {
      std::ranges::copy(
          from.subspan((row * k + column) * bytes, std::min(width, k - column) * bytes),
          to.begin() + offset(row / n, row % n, column) * bytes);
    }
  }
}

/// The same, among `count` zeros.
template <class Offset>
Tensor repacked(const Tensor& b, int64_t count, Offset offset) {
  Tensor packed(b.dtype(), {count});
  scatter_rows(b, packed, offset);
  return packed;
}

}  // namespace ingot::cuda
