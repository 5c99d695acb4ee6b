// Which tiles and blocks suit a product.
#pragma once

#include <vector>

#include "backends/cpu/kernels/gemm_split.h"
#include "backends/search/candidates.h"
#include "backends/search/ranking.h"
#include "targets/device_profile.h"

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

/// B is read as it lies, where packing it as the product runs would cost more than it gains.
struct InPlace {};
struct Blas {};
using GemmConfig = std::variant<GemmBlocking, InPlace, Blas>;

std::string candidate_name(const GemmConfig& config);

/// For any M, from the profile's numbers.
GemmBlocking usual_blocking(const ProductTask& task, const DeviceProfile& profile);

/// The choices without tuning, by M. They have one `tile_n`, and so share the packed weights.
Ranking<GemmConfig> rank_gemm(const ProductTask& task, const Plan& plan,
                              const DeviceProfile& profile);

/// What the tuner may try, each with the M at which it might win. These do not trust the profile.
Ranking<GemmConfig> gemm_rivals(const ProductTask& task, const Plan& plan,
                                const DeviceProfile& profile);

/// Whether B can be packed at compile time: it is constant, and not repeated across the batch.
bool has_constant_b(const ProductTask& task, const Plan& plan);

std::vector<Candidate> candidates(const Step& step, const Plan& plan, const DeviceProfile& profile,
                                  bool allow_blas);

}  // namespace ingot::cpu
