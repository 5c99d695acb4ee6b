// How Hopper's copy engine sees the tensors of a product.
#pragma once

#include "backends/cuda/kernels/configs.h"
#include "backends/cuda/product_problem.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cuda {

/// Gives the host's expression of each RowMap, or nothing if a config does without.
class ProductMaps {
 public:
  ProductMaps(const ProductProblem& task, KernelWriter& writer) : task_(task), writer_(writer) {}

  std::optional<std::string> of_a(const rt::WarpgroupProductConfig& config);
  std::optional<std::string> of_b(const rt::WarpgroupProductConfig& config);
  std::optional<std::string> of_y(const rt::WarpgroupProductConfig& config);

 private:
  const std::string& start_of(const Access& tensor);
  std::string of_panels(const std::string& data, const Access& x, const Dim& rows,
                        rt::PanelLines lines, int tile_rows);
  std::string of_rows(int tile_rows);

  const ProductProblem& task_;
  KernelWriter& writer_;
  std::map<const Access*, std::string> starts_;  ///< Parameters that all configs share.
};

}  // namespace ingot::cuda
