// Which kernel, tiles and blocks suit a convolution.
#pragma once

#include <optional>

#include "plan/tasks/windows.h"
#include "targets/device_profile.h"

namespace ingot::cpu {

/// The fields of ConvTile in kernels/conv_products.h.
struct ConvTile {
  int m, n;
  int64_t k;
};

/// The fields of ConvShape in kernels/conv.h.
struct PatchConfig {
  ConvTile tile;
  int64_t run_taps, run_channels;
  int64_t block_pixels, block_panels, block_runs, pitch;
  bool skips_padding;
};

/// The fields of DirectShape in kernels/conv_direct.h.
struct DirectConfig {
  int64_t pixels, taps;
  bool has_groups_in_packs;
};

/// The fields of WinogradShape in kernels/conv_winograd.h.
struct WinogradConfig {
  int height, width;
  ConvTile tile;
  int64_t block_tiles = 0, block_panels = 0;

  int points() const;
  Dim tiles(const SlidingWindow& window) const;
};

/// Whether so many taps fall into the padding that skipping them pays.
bool reads_much_padding(const SlidingWindow& window);

/// This kernel takes any convolution.
PatchConfig patch_config(const ConvTask& task, bool has_finite_weights,
                         const DeviceProfile& profile);

/// These two are for weights that are constant and finite, and the first goes first. Each gives
/// nothing if its kernel does not take the convolution, or would be slower than gathering patches.
std::optional<WinogradConfig> winograd_config(const ConvTask& task, const DeviceProfile& profile);
std::optional<DirectConfig> direct_config(const ConvTask& task, const DeviceProfile& profile);

}  // namespace ingot::cpu
