#pragma once

#include "backends/cpu/kernels/dot_product.h"
#include "backends/cpu/kernels/rows.h"

namespace ingot::rt {

/// The `Rows` of dot_product.h that a norm makes, on their way to being rounded.
template <Norm kind, class Length, class Input, class Epilogue>
struct NormedRows {
  Length k;
  float epsilon;
  Input x;
  Epilogue epilogue;

  Terms<float> read(Index /*group*/, Index row, int count, float* room) const {
    const Index pitch = ceil_div(k, chunk_terms) * chunk_terms;
    const auto to = view(room - row * pitch, 0_c, pitch, 1_c);
    for (Index i = row; i < row + count; ++i) {
      if (k < pitch)
        __builtin_memset(to.at(0, i, pitch - chunk_terms), 0, chunk_terms * sizeof(float));
      norm_row<kind>(i, k, epsilon, x, [&](Vec normed, auto at) INGOT_INLINE_LAMBDA {
        at.store(to, epilogue(normed, at));
      });
    }
    return {room, pitch, pitch};
  }
};

template <Norm kind, class Length, class Input, class Epilogue>
NormedRows<kind, Length, Input, Epilogue> normed_rows(Length k, float epsilon, Input x,
                                                      Epilogue epilogue) {
  return {k, epsilon, x, epilogue};
}

}  // namespace ingot::rt
