// What the warps of a warpgroup attention share: the order of its tiles, and its shared memory.
#pragma once

#include "backends/cuda/kernels/lanes.cuh"
#include "backends/cuda/kernels/wgmma.cuh"

namespace ingot::rt {

/// Calls `take(corner)` for this block's tiles of the result. Neighbouring blocks work on one head,
/// whose keys and values they share in the cache.
///
/// Where queries see different numbers of keys, as under a causal mask, a block takes tiles from
/// the two ends of a head together, which evens out the work.
template <WarpgroupAttentionConfig config, bool is_uneven, class Take>
INGOT_DEVICE void for_each_query_tile(Index batches, Index m, Take take) {
  const auto down = static_cast<unsigned>(ceil_div(m, config.tile_m()));
  const auto strips = static_cast<unsigned>(batches) * config.across();
  const bool takes_pairs = is_uneven && strips * down > gridDim.x;
  const unsigned in_strip = takes_pairs ? (down + 1) / 2 : down;
  bool is_second = false;
#pragma unroll 1
  for (unsigned share = blockIdx.x; share < strips * in_strip;) {
    const unsigned strip = share / in_strip, early = share % in_strip, late = down - 1 - early;
    take(Lanes<1>{strip / config.across(), (is_second ? early : late) * config.tile_m(),
                  strip % config.across() * config.columns});
    is_second = takes_pairs && !is_second && early != late;
    if (!is_second) share += gridDim.x;
  }
}

/// A ring of tiles in shared memory, each of panels that have `lines` lines, and a thread's place
/// in it. Each of the warps that read a tile vacates it.
template <int stages, int lines, int depth>
class TileRing {
 public:
  static constexpr int panels = ceil_div(depth, PanelLayout::depth);
  static constexpr int panel_bytes = lines * PanelLayout::line_bytes;
  static constexpr int tile_bytes = panels * panel_bytes, bytes = stages * tile_bytes;

  INGOT_DEVICE TileRing(char* tiles, Barrier* barriers) : tiles_(tiles), barriers_(barriers) {}

  /// For all threads, before a barrier.
  INGOT_DEVICE void initialize(int fillers, int reading_warps) const {
    if (thread_index() < 2 * stages)
      barriers_[thread_index()].initialize(thread_index() < stages ? fillers : reading_warps);
  }

  INGOT_DEVICE int stage() const { return static_cast<int>(count_ % stages); }

  INGOT_DEVICE void await_room() const {
    if (count_ >= stages) vacated().await(turn() - 1);
  }

  /// Starts to copy the tile at this row and column of the matrix at `place`, and moves on.
  INGOT_DEVICE void fill(const RowMap& map, int place, int row, int column) {
    if (lane_index() == 0) {
      filled().arrive_expecting(tile_bytes);
#pragma unroll
      for (int i = 0; i < panels; ++i) {
        filled().copy_panel(tiles_ + stage() * tile_bytes + i * panel_bytes, map, place, row,
                            column + i * PanelLayout::depth);
      }
    }
    ++count_;
  }

  /// The same by a warpgroup, for the tile at `corner` of a row operand that has `rows` by
  /// `columns`. It leaves out the columns that no product reads.
  template <class View>
  INGOT_DEVICE void fill(View from, Lanes<1> corner, Index rows, int columns) {
    constexpr int lines_at_once = 16;
    const int line = thread_index() / 8 % lines_at_once, inset = thread_index() % 8 * 8;
    const auto present = static_cast<int>(rows - corner.row) - line;
    const auto* first = from.row(corner.batch, corner.row + line) + corner.column + inset;
    char* const to = tiles_ + stage() * tile_bytes + line * PanelLayout::line_bytes +
                     PanelLayout::in_line(line, inset) * sizeof *first;
#pragma unroll
    for (int column = 0; column < depth; column += PanelLayout::depth) {
      if (column + inset >= ceil_div(depth, 16) * 16) break;
#pragma unroll
      for (int i = 0; i < lines; i += lines_at_once) {
        copy_async(to + shift(i, column) * vector_bytes, first + i * from.rows + column,
                   i < present && corner.column + column + inset < columns);
      }
    }
    filled().arrive_with_copies();
    if (line == 0 && inset == 0)
      filled().arrive();  // This orders the thread's ordinary stores too.
    ++count_;
  }

  /// Returns the tile's descriptor.
  INGOT_DEVICE uint32_t await_tile() const {
    filled().await(turn());
    return panel_descriptor(tiles_, panel_bytes) + stage() * (tile_bytes / vector_bytes);
  }

  /// What to add to a descriptor.
  static INGOT_DEVICE uint32_t shift(int line, int column) {
    return (column / PanelLayout::depth * panel_bytes + line * PanelLayout::line_bytes) /
               vector_bytes +
           column % PanelLayout::depth / 8;
  }

  /// Moves on too.
  INGOT_DEVICE void vacate() {
    if (lane_index() == 0) vacated().arrive();
    ++count_;
  }

 private:
  INGOT_DEVICE int turn() const { return static_cast<int>(count_ / stages); }
  INGOT_DEVICE Barrier& filled() const { return barriers_[stage()]; }
  INGOT_DEVICE Barrier& vacated() const { return barriers_[stages + stage()]; }

  char* tiles_;
  Barrier* barriers_;
  unsigned count_ = 0;
};

/// The tiles of keys that a tile of queries goes through: at least one.
struct KeySteps {
  int first_key, count;
};

template <WarpgroupAttentionConfig config>
struct AttentionRings {
  using Queries = TileRing<config.query_stages, config.tile_m(), config.key_depth>;
  using Keys = TileRing<config.stages, config.tile_n, config.key_depth>;
  using Values = TileRing<config.stages, config.tile_n, config.columns>;
  static constexpr int tile_bytes = Queries::bytes + Keys::bytes + Values::bytes;

  struct Notes {
    Barrier queries[2 * config.query_stages], keys[2 * config.stages], values[2 * config.stages];
    KeySteps steps[config.query_stages];  ///< They come with the queries.
  };
  static_assert(tile_bytes + sizeof(Notes) <= config.shared_bytes());

  char* memory = ring_memory();
  Notes& notes = *reinterpret_cast<Notes*>(memory + tile_bytes);
  Queries queries{memory, notes.queries};
  Keys keys{memory + Queries::bytes, notes.keys};
  Values values{memory + Queries::bytes + Keys::bytes, notes.values};

  INGOT_DEVICE KeySteps& steps() const { return notes.steps[queries.stage()]; }

  INGOT_DEVICE void initialize() const {
    constexpr int fillers = config.copies_by_threads ? 4 * warp_size + 1 : 1;
    queries.initialize(fillers, 4 * config.warpgroups);
    keys.initialize(fillers, 4 * config.warpgroups);
    values.initialize(fillers, 4 * config.warpgroups);
    __syncthreads();
  }
};

}  // namespace ingot::rt
