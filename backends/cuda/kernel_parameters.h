#pragma once

#include "backends/cuda/lowering.h"

namespace ingot::cuda {

/// How one kernel gets the arguments of its step; see `KernelInfo::in_table`.
struct KernelParameters {
  /// `declarations` are those of the call's sizes and pointers, and then any others.
  KernelParameters(const std::vector<std::string>& declarations, const KernelCall& call,
                   const Launch& launch, const Plan& plan);

  std::string list;   ///< For the signature.
  std::string loads;  ///< The first statements.
  uint64_t in_table = 0;
};

}  // namespace ingot::cuda
