// What the compiler and the engines of dot_product.h agree on.
#pragma once

#include "runtime/element.h"

namespace ingot::rt {

/// The steps that are summed in 16 bits, from the fastest form to the slowest.
inline constexpr int chain_levels = 3;
constexpr int chain_of(int level) { return 4 >> level; }

inline constexpr Index most_block_tiles = 32, most_outliers = 8192, byte_notes_bytes = 68 << 10;

/// The rows that the engines with tile registers take at once.
inline constexpr int tiled_byte_rows = 32, tiled_block_rows = 12;

/// For each chunk of one tile's rows of bytes: its terms, and a note of its outliers.
inline constexpr Index staged_chunk_bytes = 40;

/// What a row has in each chunk beside its codes: a scale, a sum, and where its sums start.
inline constexpr Index rounded_notes_bytes = 12;

}  // namespace ingot::rt
