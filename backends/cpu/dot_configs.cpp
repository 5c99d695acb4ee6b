#include "backends/cpu/dot_configs.h"

#include <algorithm>

#include "backends/cpu/register_tiles.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cpu {
namespace {

struct RowBytes {
  int64_t staged, taken, taken_at_most;  ///< For each chunk of a row.
};

/// `groups` and `vectors` count steps.
DotConfig config_for(int groups, int vectors, int64_t k, RowBytes bytes, int64_t room,
                     const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  const int lanes = Packs(profile).lanes;
  const int64_t chunks = rt::ceil_div(k, code_block);
  while (groups > 1 &&
         (chunks + 2) * groups * dot.rows * (bytes.staged + bytes.taken_at_most) > room)
    groups /= 2;
  const int rows = groups * dot.rows, columns = vectors * lanes / dot.rows;
  room -= rows * (chunks + 2) * bytes.staged;
  expect(room >= rows * chunks * bytes.taken_at_most,
         "rows within the longest that the passes allow");
  // A block of rows takes up to half of L2, and two spans of the weights a quarter.
  const int64_t tile_bytes = rows * chunks * bytes.taken;
  const int64_t fitting =
      std::min(profile.l2_bytes / 2, room - (bytes.taken_at_most - bytes.taken) * rows * chunks) /
      tile_bytes;
  const int64_t unit = std::max(columns, lanes), longest_span = 64;
  const int64_t span = profile.l2_bytes / 8 / (chunks * code_block) / unit * unit;
  return {rows,
          vectors,
          columns,
          chunks,
          std::clamp<int64_t>(fitting, 1, rt::most_block_tiles),
          std::clamp(span, unit, longest_span / unit * unit)};
}

/// For each lane of each chain of terms: the most that a row's weights of one sign add up to there.
std::vector<int> lane_reaches(std::span<const int8_t> rows, int64_t k, int64_t chain) {
  std::vector<int> reaches(k / chain * 2);
  for (const int8_t* next = rows.data(); next < rows.data() + rows.size();) {
    for (size_t i = 0; i < reaches.size(); i += 2) {
      std::array<int, 2> sums{}, sizes{};
      for (const int8_t* end = next + chain; next < end; next += 4) {
        sums = {sums[0] + next[0] + next[1], sums[1] + next[2] + next[3]};
        sizes = {sizes[0] + std::abs(next[0]) + std::abs(next[1]),
                 sizes[1] + std::abs(next[2]) + std::abs(next[3])};
      }
      for (const int lane : {0, 1})
        reaches[i + lane] = std::max(reaches[i + lane], (sizes[lane] + std::abs(sums[lane])) / 2);
    }
  }
  return reaches;
}

}  // namespace

DotConfig byte_config(int64_t k, const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  const int64_t tiled_terms = rt::ceil_div(k, 2 * code_block) * 2 * code_block;
  if (dot.has_tiles() && 2 * rt::tiled_byte_rows * tiled_terms < rt::ThreadPool::scratch_bytes) {
    DotConfig config = config_for(rt::tiled_byte_rows, 2, tiled_terms, {0, code_block, code_block},
                                  rt::ThreadPool::scratch_bytes, profile);
    config.is_tiled = true;
    return config;
  }
  const bool has_many = Packs(profile).count >= 32;
  // A chain holds its weights in registers, so its tile is narrow.
  int groups = 4, vectors = has_many ? 4 : 2;
  if (dot.sums_pairs()) {
    groups = 8;
    vectors = has_many ? 2 : 1;
  } else if (dot.rows > 2) {
    groups = 2;
    vectors = 4;
  } else if (dot.file != "plain" && dot.rows == 1) {
    groups = 6;
  }
  return config_for(groups, vectors, k,
                    {rt::staged_chunk_bytes, code_block, code_block * (dot.sums_pairs() ? 2 : 1)},
                    rt::ThreadPool::scratch_bytes - rt::byte_notes_bytes, profile);
}

DotConfig block_config(int64_t k, int bits, const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  const bool has_many = Packs(profile).count >= 32;
  // A tile has sums of both kinds. With few registers, its floats wait in memory.
  const int groups = dot.rows > 2          ? 1
                     : dot.file == "plain" ? 2
                     : dot.rows == 2       ? 3
                     : has_many            ? 6
                                           : 5;
  const int64_t taken =
      code_block * (dot.sums_pairs() && bits == 8 ? 2 : 1) + rt::rounded_notes_bytes;
  const auto config_of = [&](int count) {
    return config_for(count, dot.rows > 1 ? 4 : 2, k, {code_block * 4, taken, taken},
                      rt::ThreadPool::scratch_bytes, profile);
  };
  if (!dot.has_tiles()) return config_of(groups);
  DotConfig config = config_of(rt::tiled_block_rows);
  config.is_tiled = config.rows == rt::tiled_block_rows;
  if (config.is_tiled) config.span = config.columns;
  return config;
}

Tensor activation_windows(const Recipe& rows) {
  constexpr int narrowest_of_use = 60;
  const int64_t k = rows.shape()[1];
  const std::vector<int8_t> weights =
      rows.names().empty() ? rows.evaluate().to_vector<int8_t>() : std::vector<int8_t>(k, INT8_MIN);
  Tensor all(DType::u8, {rt::chain_levels, code_block + k});
  for (int level = 0; level < rt::chain_levels; ++level) {
    const std::span<uint8_t> own =
        all.values<uint8_t>().subspan(level * (code_block + k), code_block + k);
    const std::span<uint8_t> windows = own.subspan(code_block);
    const int64_t chain = int64_t{4} * rt::chain_of(level);
    const std::vector<int> reaches = lane_reaches(weights, k, chain);
    for (int64_t i = 0; i < k; ++i)
      windows[i] =
          std::min(INT16_MAX / std::max(reaches[i / chain * 2 + lane_of(i)], 1), UINT8_MAX);
    std::vector<uint8_t> sorted(windows.begin(), windows.end());
    std::ranges::sort(sorted);
    own[0] = sorted[k / 2] >= narrowest_of_use ? sorted[k / 2] : 0;
    own[1] = sorted.front();
  }
  return all;
}

}  // namespace ingot::cpu
