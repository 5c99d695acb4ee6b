// The parts of a call of kernels/gemm.h.
#pragma once

#include "backends/cpu/gemm_configs.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

/// The tile reads A one element at a time, so 16-bit floats are widened first.
std::string declare_a(KernelWriter& out, const ProductTask& task);

/// The start of a call of `kernel`, up to its blocks.
std::string blocked_call(std::string_view kernel, const GemmBlocking& b, const Dim& k);

}  // namespace ingot::cpu
