// Which kernel runs a product, and with what config.
#pragma once

#include "backends/cuda/product_problem.h"
#include "backends/cuda/vectors.h"
#include "backends/search/ranking.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

using ProductConfig = std::variant<rt::SmallNkConfig, rt::NarrowProductConfig,
                                   rt::TiledProductConfig, rt::WarpgroupProductConfig>;

Ranking<ProductConfig> rank_products(const ProductProblem& task, const DeviceProfile& profile);

/// The ranking's configs and their neighbours, for the tuner.
std::vector<ProductConfig> rival_products(const ProductProblem& task, const DeviceProfile& profile);

/// Whether the kernel runs only if the copy engine can read both operands.
bool needs_maps(const ProductConfig& config);

/// The config with an outbox, if it and the result suit one, and with the stages that then fit.
rt::WarpgroupProductConfig fitted(rt::WarpgroupProductConfig config, const ProductProblem& task,
                                  const DeviceProfile& profile);

/// At most `side` by `side`.
rt::NarrowProductConfig narrow(const ProductProblem& task, int side);
Dim tile_count(const ProductTask& task, int tile_m, int tile_n);

// In panel_choices.cpp, for weights in panels.

Ranking<ProductConfig> rank_for_panels(const ProductProblem& task, const DeviceProfile& profile);
std::vector<ProductConfig> rivals_for_panels(const ProductProblem& task,
                                             const DeviceProfile& profile);
Dim block_count(const ProductTask& task, const rt::WarpgroupProductConfig& config,
                const DeviceProfile& profile);

/// Whether the copy engine should read A.
bool maps_rows(const ProductProblem& task, const rt::WarpgroupProductConfig& config);

/// The blocks that the registers and the shared memory of a multiprocessor can hold.
int resident_blocks(const rt::WarpgroupProductConfig& config, const DeviceProfile& profile);

}  // namespace ingot::cuda
