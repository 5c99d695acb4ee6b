// Products of bytes, over the profile's instruction for them; targets/dot_products.cpp lists those.
//
// A file in dots/ defines `Dot`. One step of it multiplies `rows` by `depth` bytes of A with
// `depth` bytes of each of `width / rows` columns, into a pack that holds the sums row by row.
#pragma once

#include "backends/cpu/kernels/gemm_tile.h"

#if defined(INGOT_DOT_pairs)
#include "backends/cpu/kernels/dots/pairs.h"
#elif defined(INGOT_DOT_vnni)
#include "backends/cpu/kernels/dots/vnni.h"
#elif defined(INGOT_DOT_amx)
#include "backends/cpu/kernels/dots/amx.h"
#elif defined(INGOT_DOT_sdot)
#include "backends/cpu/kernels/dots/sdot.h"
#elif defined(INGOT_DOT_i8mm)
#include "backends/cpu/kernels/dots/i8mm.h"
#elif defined(INGOT_DOT_vmadot)
#include "backends/cpu/kernels/dots/vmadot.h"
#else
#include "backends/cpu/kernels/dots/plain.h"
#endif

namespace ingot::rt {

/// Both operands are padded to whole chunks of this many terms.
inline constexpr int chunk_terms = 32, chunk_steps = chunk_terms / Dot::depth;
inline constexpr int dot_columns = width / Dot::rows, step_bytes = dot_columns * Dot::depth;

using ChunkRow = uint8_t __attribute__((vector_size(chunk_terms)));

/// A register tile: `rows` of A by `vectors` steps' worth of columns.
struct DotTile {
  int rows, vectors;

  constexpr int columns() const { return vectors * dot_columns; }
};

/// One chunk of a tile's rows of A, as the steps read it. `wide` terms have 16 bits.
template <int rows, bool wide>
struct ChunkOfA {
  uint8_t bytes[rows * chunk_terms * (wide ? 2 : 1)];

  /// Of the rows that one step takes together.
  INGOT_KERNEL_INLINE const uint8_t* at(int group, int step, int half = 0) const {
    return bytes + ((group * (wide ? 2 : 1) + half) * chunk_terms + step * Dot::depth) * Dot::rows;
  }

  template <bool is_signed>
  INGOT_KERNEL_INLINE void set_row(int row, ChunkRow terms) {
    if constexpr (wide) {
      using Unsigned = uint16_t __attribute__((vector_size(chunk_terms)));
      using Signed = int16_t __attribute__((vector_size(chunk_terms)));
      const auto high_bytes = [](Unsigned x) INGOT_INLINE_LAMBDA {
        return is_signed ? bit_cast<Unsigned>(bit_cast<Signed>(x) >> 8) : x >> 8;
      };
      const auto both = bit_cast<Unsigned>(terms), even = high_bytes(both << 8),
                 odd = high_bytes(both);
      __builtin_memcpy(bytes + 2 * row * chunk_terms, &even, chunk_terms);
      __builtin_memcpy(bytes + (2 * row + 1) * chunk_terms, &odd, chunk_terms);
    } else {
      constexpr int run = Dot::rows == 1 ? chunk_terms : Dot::depth;
      uint8_t* to = bytes + row / Dot::rows * Dot::rows * chunk_terms + row % Dot::rows * run;
#pragma GCC unroll 4
      for (int first = 0; first < chunk_terms; first += run)
        __builtin_memcpy(to + Index{first} * Dot::rows,
                         reinterpret_cast<const uint8_t*>(&terms) + first, run);
    }
  }
};

/// A number for each of a step's rows, or for each of its columns, in the lanes of their sums.
template <class T>
INGOT_KERNEL_INLINE PackOf<T> load_by_row(const T* from) {
  if constexpr (Dot::rows == 1)
    return load_one(from);
  else
    return generate<PackOf<T>>([&](int lane)
                                   INGOT_INLINE_LAMBDA { return from[lane / dot_columns]; });
}
template <class T>
INGOT_KERNEL_INLINE PackOf<T> load_by_column(const T* from) {
  if constexpr (Dot::rows == 1) {
    return load(from);
  } else {
    T repeated[width];
#pragma GCC unroll 4
    for (int row = 0; row < Dot::rows; ++row)
      __builtin_memcpy(repeated + row * dot_columns, from, dot_columns * sizeof(T));
    return load(repeated);
  }
}

/// A step's sums, into rows that are `pitch` apart.
template <class T>
INGOT_KERNEL_INLINE void store_sums(T* to, Index pitch, PackOf<T> sums) {
  if constexpr (Dot::rows == 1) return store(to, sums);
#pragma GCC unroll 4
  for (int row = 0; row < Dot::rows; ++row)
    __builtin_memcpy(to + row * pitch, reinterpret_cast<const T*>(&sums) + row * dot_columns,
                     dot_columns * sizeof(T));
}

/// Calls `multiply.operator()<groups>()` for the least of a few heights that holds `count` rows.
template <int groups, class Multiply>
INGOT_KERNEL_INLINE void with_height(int count, Multiply multiply) {
  if constexpr (groups > 1) {
    constexpr int lower = groups > 4 ? 4 : groups / 2;
    if (count <= lower * Dot::rows) return with_height<lower>(count, multiply);
  }
  multiply.template operator()<groups>();
}

}  // namespace ingot::rt
