#include "backends/triton/blocks.h"

#include <bit>

namespace ingot::triton {
namespace {

constexpr int64_t float_bytes = 4;
/// The least side of a `tl.dot`.
constexpr int64_t least_dot_side = 16;

int64_t usable_bytes(const DeviceProfile& profile) {
  return profile.triton.buffer_bytes / profile.triton.stages;
}

int64_t power_of_two_below(int64_t x) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(x, 1))));
}

/// The power of two that covers a size, within limits.
int64_t covering(const Dim& size, int64_t least, int64_t most) {
  const auto largest = static_cast<uint64_t>(std::clamp<int64_t>(size.range().max, 1, most));
  return std::max(static_cast<int64_t>(std::bit_ceil(largest)), least);
}

int64_t least_dot_side_for(DType dtype, const DeviceProfile& profile) {
  return std::max<int64_t>(least_dot_side, profile.triton.alignment / size_of(dtype));
}

/// What a block takes in a kernel that has products.
int64_t matrix_bytes(int64_t rows, int64_t columns, int64_t element_bytes,
                     const DeviceProfile& profile) {
  return rows * std::max<int64_t>(columns * element_bytes, profile.triton.matrix_alignment);
}

/// Halves the longest of the sides that make room, until the blocks fit or no side does.
void shrink(std::initializer_list<int64_t*> sides, int64_t least, const DeviceProfile& profile,
            const std::function<int64_t()>& bytes) {
  for (int64_t now = bytes(); now > usable_bytes(profile); now = bytes()) {
    int64_t* longest = nullptr;
    for (int64_t* side : sides) {
      if (*side <= least) continue;
      *side /= 2;
      const bool makes_room = bytes() < now;
      *side *= 2;
      if (makes_room && (!longest || *side > *longest)) longest = side;
    }
    if (!longest) return;
    *longest /= 2;
  }
}

}  // namespace

Block streaming_block(const Dim& rows, const Dim& columns, const std::vector<Access>& tensors,
                      const DeviceProfile& profile, int64_t wanted_columns) {
  constexpr int64_t temporaries = 2;
  int64_t bytes = temporaries * float_bytes, narrowest = float_bytes;
  for (const Access& tensor : tensors) {
    bytes += std::max<int64_t>(size_of(tensor.dtype), float_bytes);
    narrowest = std::min<int64_t>(size_of(tensor.dtype), narrowest);
  }
  const int64_t aligned = std::max<int64_t>(profile.triton.alignment / narrowest, 1);
  const int64_t elements = std::max(power_of_two_below(usable_bytes(profile) / bytes), aligned);
  const int64_t width = covering(columns, aligned, std::min(wanted_columns, elements));
  const int64_t height = covering(rows, 1, elements / width);
  return {height, covering(columns, width, elements / height)};
}

ProductBlock product_block(const ProductTask& task, const DeviceProfile& profile) {
  const int64_t least = least_dot_side_for(task.a.dtype, profile);
  ProductBlock block{covering(task.m, least, 128), covering(task.n, least, 128),
                     covering(task.k, least, 64)};
  // The epilogue's operands take the place of A and B, once those are done with.
  shrink({&block.k, &block.m, &block.n}, least, profile, [&] {
    const int64_t bytes = size_of(task.a.dtype),
                  sums = matrix_bytes(block.m, block.n, float_bytes, profile);
    return sums + std::max(matrix_bytes(block.m, block.k, bytes, profile) +
                               matrix_bytes(block.k, block.n, bytes, profile),
                           sums);
  });
  return block;
}

AttentionBlock attention_block(const AttentionTask& task, const DeviceProfile& profile) {
  const int64_t least = least_dot_side_for(task.q.dtype, profile);
  AttentionBlock block{covering(task.m, least, 64), covering(task.n, least, 128),
                       covering(task.key_depth, least, max_size),
                       covering(task.value_depth, least, max_size)};
  shrink({&block.keys, &block.queries}, least, profile, [&] {
    const auto [queries, keys, key_depth, value_depth] = block;
    const auto stored = [&](int64_t rows, int64_t columns) {
      return matrix_bytes(rows, columns, size_of(task.q.dtype), profile);
    };
    return stored(queries, key_depth) + stored(key_depth, keys) + stored(keys, value_depth) +
           2 * matrix_bytes(queries, keys, float_bytes, profile) +
           matrix_bytes(queries, value_depth, float_bytes, profile);
  });
  return block;
}

}  // namespace ingot::triton
