#pragma once

#include "backends/source/kernel_writer.h"

namespace ingot {

/// The small steps whose kernels are many, and differ only in static sizes, as for tabular features
/// of many widths. They are written with `shares_sizes`. `write` writes the kernel of a step.
std::set<const Step*> steps_that_share_sizes(
    Plan& plan, const std::function<void(KernelWriter&, const Step&)>& write);

}  // namespace ingot
