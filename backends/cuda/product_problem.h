// Products and convolutions as the one problem that the product kernels solve.
#pragma once

#include "plan/plan.h"
#include "targets/device_profile.h"

namespace ingot::cuda {

/// How the compiler lays out a constant B.
enum class Packing : uint8_t {
  none,
  rows,    ///< [batch, N, K], with zeros after each row up to a whole sector of memory.
  panels,  ///< A PanelLayout.
};

/// Longer sums must be made in blocks.
inline constexpr int64_t longest_warpgroup_sum = 32768;

inline int64_t in_whole_vectors(int64_t channels) { return (channels + 7) / 8 * 8; }

struct ProductProblem : ProductTask {
  Packing packing = Packing::none;
  /// A is the patches of the images that `a` holds, and the batches are a convolution's groups.
  bool has_patches = false;

  /// If not 0, the images have this many channels, which are no whole vectors. A first kernel
  /// copies them to channels-last with zeros up to `padded_channels()`, and K counts those.
  int64_t ragged_channels = 0;

  /// Each two neighbouring columns make one of the result: the first two inputs of the epilogue.
  bool is_paired = false;
  /// The window of the patches, if the copy engine can gather them.
  std::optional<SlidingWindow> mapped_window{};

  /// The operands are 8-bit floats. K and A's strides count pairs of them, as u16.
  bool is_fp8 = false;

  int fan() const { return is_paired ? 2 : 1; }
  int64_t padded_channels() const { return in_whole_vectors(ragged_channels); }
  bool b_is_packed() const { return packing != Packing::none; }
};

ProductProblem as_problem(const ProductTask& task, const Plan& plan, const DeviceProfile& profile);
/// Nothing if the groups are too small to fill a tile.
std::optional<ProductProblem> as_problem(const ConvTask& task, const Plan& plan,
                                         const DeviceProfile& profile);

inline Access transposed(Access matrices) {
  std::swap(matrices.rows, matrices.columns);
  return matrices;
}

/// The operand of the epilogue that may come to an outbox while the products are made, or null.
const Access* operand_read_ahead(const ProductProblem& task);

/// B as [batch, N, K].
Shape shape_of_b(const ProductTask& task);

}  // namespace ingot::cuda
