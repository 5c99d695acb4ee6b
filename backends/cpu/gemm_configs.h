// Which tiles and blocks suit a product.
#pragma once

#include <vector>

#include "backends/cpu/kernels/gemm_split.h"
#include "backends/device_profile.h"
#include "backends/plan/plan.h"

namespace ingot::cpu {

/// The fields of GemmTile and GemmBlocks in kernels/gemm.h.
struct GemmBlocking {
  int tile_m, tile_n;
  int64_t block_m, block_n, block_k;
  rt::Sharing sharing = rt::Sharing::best;

  bool operator==(const GemmBlocking&) const = default;
};

std::string to_string(rt::Sharing sharing);
std::string to_string(const GemmBlocking& blocking);

struct RangedBlocking {
  Range m;
  GemmBlocking blocking;
};

/// The choices without tuning, from the profile's numbers. The first whose range holds M applies,
/// and the last holds any. They have one `tile_n`, and so share the packed weights.
std::vector<RangedBlocking> rank_gemm(const ProductTask& task, const DeviceProfile& profile);

/// What the tuner may try, each with the M at which it might win. These do not trust the profile.
std::vector<RangedBlocking> gemm_rivals(const ProductTask& task, const Plan& plan,
                                        const DeviceProfile& profile);

/// Whether B can be packed at compile time: it is constant, and not repeated across the batch.
bool has_constant_b(const ProductTask& task, const Plan& plan);

/// The values of M, if any, at which packing B as the product runs would cost more than it gains.
std::optional<Range> rows_for_b_in_place(const ProductTask& task, const Plan& plan,
                                         const DeviceProfile& profile);
bool suits_blas(const ProductTask& task);

}  // namespace ingot::cpu
