// Blocks that fit a core's buffer. Their sides are powers of two, as Triton wants.
#pragma once

#include "plan/task.h"
#include "targets/device_profile.h"

namespace ingot::triton {

struct Block {
  int64_t rows, columns;
};

/// For a kernel that streams over a matrix, with one block of each of these tensors at a time.
/// `wanted_columns` is the width where both sides are long.
Block streaming_block(const Dim& rows, const Dim& columns, const std::vector<Access>& tensors,
                      const DeviceProfile& profile, int64_t wanted_columns);

struct ProductBlock {
  int64_t m, n, k;
};

ProductBlock product_block(const ProductTask& task, const DeviceProfile& profile);

struct AttentionBlock {
  int64_t queries, keys, key_depth, value_depth;
};

AttentionBlock attention_block(const AttentionTask& task, const DeviceProfile& profile);

}  // namespace ingot::triton
