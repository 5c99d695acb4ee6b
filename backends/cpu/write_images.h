// Declares `x` as the Images of kernels/images.h.
#pragma once

#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

std::string declare_images(KernelWriter& out, const SlidingWindow& window);

/// For the kernels whose lanes run over channels: other images are first copied, to that type.
std::string declare_dense_images(KernelWriter& out, const SlidingWindow& window,
                                 const Dim& channels, DType dtype = DType::f32);

}  // namespace ingot::cpu
