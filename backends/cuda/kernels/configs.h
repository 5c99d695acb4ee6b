// What the emitter chooses for each kernel, and what follows from it for both sides.
#pragma once

#include "runtime/cuda/row_map.h"
#include "runtime/index_math.h"

namespace ingot::rt {

inline constexpr int warp_size = 32;
/// The widest load or store of one thread.
inline constexpr int vector_bytes = 16;

/// Maps and gathers.
struct SweepConfig {
  static constexpr int threads = 256;

  int width;      ///< Elements in a vector.
  int unroll;     ///< Vectors for each thread.
  int row_group;  ///< Neighbouring threads take this many rows, for tensors that run down them.
};

/// Reductions along rows, and the second stage of any reduction.
struct RowFoldConfig {
  static constexpr int threads = 256;

  int width;
  int unroll;       ///< Loads that a thread has in flight.
  int row_threads;  ///< Threads that share a row.

  INGOT_INLINE int rows() const { return threads / row_threads; }
};

/// Reductions down columns. A strip is `width` neighbouring columns.
struct ColumnFoldConfig {
  static constexpr int threads = 256;

  int width, unroll;
  int strip_threads;  ///< Threads that share a strip.

  INGOT_INLINE int strips() const { return threads / strip_threads; }
};

/// Softmax and the norms.
struct NormalizeConfig {
  int width;
  int held;         ///< Vectors that a thread keeps in registers. It reads any others again.
  int row_threads;  ///< Threads that share a row.

  INGOT_INLINE int threads() const { return row_threads > 128 ? row_threads : 128; }
  INGOT_INLINE int rows() const { return threads() / row_threads; }
};

struct GroupNormConfig {
  static constexpr int threads = 512;

  int width;
  int group;  ///< Its channels.
  int strip;  ///< The channels of a block: whole groups and whole vectors, and at most `threads`.
  int unroll = 4;  ///< Pixels that a thread has in flight.

  /// The pixels that a block reads at a time.
  INGOT_INLINE int rows() const { return threads / (strip / width); }
  /// The threads that add up the parts of a group.
  INGOT_INLINE int group_lanes() const {
    int lanes = warp_size;
    while (lanes * (strip / group) > threads) lanes /= 2;
    return lanes;
  }
};

struct SmallNkConfig {
  int k, n;
  int threads, thread_rows;

  INGOT_INLINE int rows() const { return threads * thread_rows; }
};

/// The columns whose moments a product records together, for a norm of its result.
inline constexpr int moment_strip = 32;

struct NarrowProductConfig {
  /// The K of one step: each of the four threads that share a row loads a vector of it.
  static constexpr int step_k = 32;

  int tile_m, tile_n;
  int warps;   ///< They take turns along K.
  int unroll;  ///< Steps that a warp has in flight.
  bool b_is_packed;

  INGOT_INLINE int threads() const { return warps * warp_size; }
};

/// Weights as Hopper's tensor cores read them from shared memory: panels of 64 k, in which each row
/// is a line of 128 bytes whose vectors are permuted by the line's number. Each 32 rows are in the
/// order that leaves a thread with the sums of 8 neighbours.
struct PanelLayout {
  static constexpr int depth = 64, line_bytes = 128, row_group = 32;

  Index n, k;

  INGOT_INLINE static int in_line(int line, int column) { return column ^ (line & 7) * 8; }
  INGOT_INLINE static Index line_of(Index row) {
    return (row & ~30) | (row & 6) << 2 | (row & 24) >> 2;
  }
  INGOT_INLINE Index rows() const { return ceil_div(n, row_group) * row_group; }
  INGOT_INLINE Index panels() const { return ceil_div(k, depth); }
  INGOT_INLINE Index offset(Index batch, Index row, Index column) const {
    const Index line = line_of(row);
    return ((batch * panels() + (column >> 6)) * rows() + line) * depth +
           in_line(static_cast<int>(line & 7), static_cast<int>(column & 63));
  }
};

/// An operand's part of one stage in shared memory. Lines run along K or across it, as they do in
/// global memory, and a spare vector after each spreads them over the banks.
struct TileLayout {
  int lines, line_length, element_bytes;

  INGOT_INLINE int pitch() const { return line_length + vector_bytes / element_bytes; }
  INGOT_INLINE int size() const { return lines * pitch(); }
  INGOT_INLINE int offset(int line, int column) const { return line * pitch() + column; }
};

/// The pitch of a tile of f32 sums, at which the tensor cores' fragments fall into all banks.
INGOT_INLINE int sums_pitch(int tile_n) { return tile_n + 8; }

struct CodedProductConfig {
  static constexpr int tile_n = 16;

  int tile_m, warps;
  int unroll;  ///< The vectors of codes that a thread loads from each of its rows before it decodes
               ///< any.

  INGOT_INLINE int threads() const { return warps * warp_size; }
};

/// A projection of a few rows.
struct FewRowsConfig {
  static constexpr int tile_pairs = 8;

  int k, tiles;
  int rows;           ///< The most, up to 8.
  int warps, unroll;  ///< Each warp loads so many vectors from each of a tile's columns at a time.

  INGOT_INLINE int threads() const { return warps * warp_size; }
};

struct TiledProductConfig {
  int element_bytes;
  int tile_m, tile_n, tile_k;
  int warps_m, warps_n;
  int stages;
  bool a_along_k, b_along_k;
  bool b_is_packed;
  bool is_long;  ///< K may be so large that it must be summed in blocks.
  bool uses_tf32;

  INGOT_INLINE int threads() const { return warps_m * warps_n * warp_size; }
  INGOT_INLINE TileLayout layout(int rows, bool along_k) const {
    return {along_k ? rows : tile_k, along_k ? tile_k : rows, element_bytes};
  }
  INGOT_INLINE int stage_size() const {
    return layout(tile_m, a_along_k).size() + layout(tile_n, b_along_k).size();
  }
  /// The sums take the place of the stages at the end.
  INGOT_INLINE Index shared_bytes() const {
    return max(Index{stages} * stage_size() * element_bytes,
               Index{tile_m} * sums_pitch(tile_n) * Index{sizeof(float)});
  }
};

/// The numbers of columns for which wgmma.cuh has a product.
inline constexpr int warpgroup_widths[] = {32, 40, 48, 64, 80, 96, 128, 160, 192, 256};

/// How an operand lies in a stage.
enum class PanelLines : uint8_t {
  packed,    ///< Weights, in a PanelLayout.
  along_k,   ///< The same, but with the rows in their own order.
  across_k,  ///< In panels of 64 rows, with a line for each k.
};

struct WarpgroupProductConfig {
  static constexpr int tile_k = PanelLayout::depth, line_bytes = PanelLayout::line_bytes,
                       copiers = 4 * warp_size;

  int tile_m, tile_n;
  int stages;
  int splits;  ///< The blocks of a cluster, which share a tile and deal out K.
  /// Two teams of warps take turns with the tiles: one multiplies while the other ends its tile.
  int teams = 1;
  /// The parts of 64 rows that each four warps have. With two, a team reads less for its work.
  int slabs = 1;
  bool has_outbox = false;  ///< See row_outbox.cuh.
  PanelLines a_lines = PanelLines::along_k, b_lines = PanelLines::packed;

  /// The threads of a team. Each warp has 16 rows of a slab.
  INGOT_INLINE int multipliers() const { return tile_m / slabs / 16 * warp_size; }
  INGOT_INLINE int threads() const { return teams * multipliers() + copiers; }
  INGOT_INLINE int stage_bytes() const { return (tile_m + tile_n) * line_bytes; }
  /// Where a cluster's blocks leave their sums for this one.
  INGOT_INLINE int inbox_bytes() const { return splits == 1 ? 0 : tile_m * tile_n * 4; }
  /// Each warp that multiplies has one.
  INGOT_INLINE int outbox_bytes() const { return has_outbox ? outbox_rows * tile_n * 2 : 0; }
  INGOT_INLINE int outboxes_offset() const { return stages * stage_bytes() + inbox_bytes(); }
  INGOT_INLINE int barriers_offset() const {
    return outboxes_offset() + teams * multipliers() / warp_size * outbox_bytes();
  }
  INGOT_INLINE int statistics_offset() const { return barriers_offset() + (2 * stages + 1) * 8; }
  INGOT_INLINE int shared_bytes() const { return statistics_offset() + teams * tile_m * 8; }
};

/// Weights in the order in which a warp loads them: 8 rows by 32 k at a time, among zeros up to 16
/// rows.
struct FragmentLayout {
  static constexpr int step_k = 32;

  Index n, k;

  INGOT_INLINE Index across() const { return ceil_div(n, 16); }
  INGOT_INLINE Index size() const { return across() * 16 * ceil_div(k, step_k) * step_k; }
  INGOT_INLINE Index offset(Index row, Index column) const {
    return (((row >> 3) * ceil_div(k, step_k) + (column >> 5)) * 8 + (row & 7)) * step_k +
           (column & 31);
  }
};

struct ChainConfig {
  int tile_rows;
  int constant_bytes, row_bytes;

  INGOT_INLINE int threads() const { return tile_rows < 8 ? 256 : 512; }
  INGOT_INLINE int shared_bytes() const { return constant_bytes + tile_rows * row_bytes; }
};

/// The result's columns in one block of an attention, which holds them in registers. Further blocks
/// take the others, and compute the same weights again.
inline constexpr int most_attention_columns = 256;

struct AttentionConfig {
  int element_bytes;
  int key_depth, value_depth;
  int warps_m;    ///< Each has 16 queries.
  int warps_n;    ///< They deal out the keys of a tile.
  int warp_keys;  ///< A warp's keys in one tile.

  INGOT_INLINE int threads() const { return warps_m * warps_n * warp_size; }
  INGOT_INLINE int tile_m() const { return warps_m * 16; }
  INGOT_INLINE int tile_n() const { return warps_n * warp_keys; }
  /// Lines are a power of two long, so that the threads that copy them divide evenly.
  INGOT_INLINE TileLayout layout(int lines, int depth) const {
    int length = 16;
    while (length < depth) length *= 2;
    return {lines, length, element_bytes};
  }
  INGOT_INLINE TileLayout queries() const { return layout(tile_m(), key_depth); }
  INGOT_INLINE TileLayout keys() const { return layout(tile_n(), key_depth); }
  INGOT_INLINE TileLayout values() const { return layout(tile_n(), result_columns()); }
  INGOT_INLINE int result_columns() const {
    return static_cast<int>(min(ceil_div(value_depth, 16) * 16, most_attention_columns));
  }
  /// Keys and values have two stages. The warps' results take the place of all at the end.
  INGOT_INLINE Index shared_bytes() const {
    return max(Index{queries().size() + 2 * (keys().size() + values().size())} * element_bytes,
               Index{warps_n} * tile_m() * sums_pitch(result_columns()) * Index{sizeof(float)});
  }
};

struct FewQueriesConfig {
  static constexpr int most_rows = 16, warp_keys = 16;

  int key_depth, value_depth;
  int rows;  ///< The most.
  int warps;
  int splits;  ///< The blocks of a cluster, which share the queries and deal out the keys.

  INGOT_INLINE int threads() const { return warps * warp_size; }
};

struct WarpgroupAttentionConfig {
  int key_depth, value_depth;
  int warpgroups;  ///< Each has 64 queries. One more copies.
  int tile_n;      ///< Keys at a time.
  int columns;     ///< Of the result, in one block.
  int query_stages, stages;
  bool copies_by_threads;  ///< And not by the copy engine.

  INGOT_INLINE int threads() const { return (warpgroups + 1) * 4 * warp_size; }
  INGOT_INLINE int tile_m() const { return warpgroups * 64; }
  INGOT_INLINE int across() const { return (value_depth + columns - 1) / columns; }
  INGOT_INLINE Index shared_bytes() const {
    constexpr int for_barriers = 256;
    const Index key_panels = ceil_div(key_depth, PanelLayout::depth);
    const Index lines = key_panels * query_stages * tile_m() +
                        (key_panels + ceil_div(columns, PanelLayout::depth)) * stages * tile_n;
    return lines * PanelLayout::line_bytes + for_barriers;
  }
};

}  // namespace ingot::rt
