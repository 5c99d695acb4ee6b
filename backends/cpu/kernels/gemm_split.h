#pragma once

#include "runtime/cpu/thread_pool.h"

namespace ingot::rt {

/// `best` follows a cost model; the others are for the tuner. `everyone` ignores how small the
/// work is.
enum class Sharing : uint8_t { best, alone, everyone, rows, columns };

/// How threads divide a product's tiles: a grid of parts, each cut along one side into slices
/// that other threads may take over.
class GemmSplit {
 public:
  struct Side {
    Index tiles, tile_size;
    Index fetch_cost = 8;  ///< Of making a row of A or a column of B ready in a core, in sums.
    int parts = 1, slices = 1;

    Index size_of_part(Index of) const { return ceil_div(tiles, of) * tile_size; }
  };
  struct Span {
    Index begin, end;
  };

  GemmSplit(const ThreadPool& pool, Sharing sharing, double cycles, Side rows, Side columns)
      : rows_(rows), columns_(columns) {
    const int threads = sharing == Sharing::everyone ? pool.threads() : pool.parts_for(cycles);
    if (threads == 1 || sharing == Sharing::alone) return;
    if (sharing == Sharing::rows)
      rows_.parts = static_cast<int>(min(threads, rows_.tiles));
    else if (sharing == Sharing::columns)
      columns_.parts = static_cast<int>(min(threads, columns_.tiles));
    else
      choose_grid(threads);
    // Each slice reads all of the other side again, so it must not be thin, or short-lived.
    const Index least_rows = 6 * columns_.fetch_cost, least_columns = 12 * rows_.fetch_cost;
    constexpr Index most_slices = 16;
    constexpr double least_cycles = 100'000;
    const Index down = rows_.size_of_part(rows_.parts) / least_rows,
                across = columns_.size_of_part(columns_.parts) / least_columns;
    const Index worthwhile = min(static_cast<Index>(cycles / threads / least_cycles), most_slices);
    (down >= across ? rows_ : columns_).slices =
        static_cast<int>(max(min(max(down, across), worthwhile), 1));
  }

  int parts() const { return rows_.parts * columns_.parts; }
  int slices() const { return rows_.slices * columns_.slices; }
  Span row_tiles(int part, int slice) const { return span(rows_, part / columns_.parts, slice); }
  Span column_tiles(int part, int slice) const {
    return span(columns_, part % columns_.parts, slice);
  }

 private:
  /// The grid in which the busiest thread has the least to do.
  void choose_grid(int threads) {
    double best = __builtin_huge_val();
    for (Index down = min(threads, rows_.tiles); down >= 1; --down) {
      const Index across = min(threads / down, columns_.tiles);
      const auto rows = static_cast<double>(rows_.size_of_part(down)),
                 columns = static_cast<double>(columns_.size_of_part(across));
      const double cost = rows * columns + rows * static_cast<double>(rows_.fetch_cost) +
                          columns * static_cast<double>(columns_.fetch_cost);
      if (cost < best) {
        best = cost;
        rows_.parts = static_cast<int>(down);
        columns_.parts = static_cast<int>(across);
      }
    }
  }

  static Span span(const Side& side, int part, int slice) {
    const Index pieces = Index{side.parts} * side.slices,
                piece = Index{part} * side.slices + (side.slices == 1 ? 0 : slice);
    return {share_begin(side.tiles, piece, pieces), share_begin(side.tiles, piece + 1, pieces)};
  }

  Side rows_, columns_;
};

}  // namespace ingot::rt
