// The parts of a call of kernels/gemm.h.
#pragma once

#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/write_kernels.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

/// The tile reads A one element at a time, so 16-bit floats are widened first.
std::string declare_a(KernelWriter& out, const ProductTask& task);

/// The start of a call of `kernel`, up to its blocks.
std::string blocked_call(std::string_view kernel, const GemmBlocking& b, const Dim& k);

/// What a projection puts in place of a product's own A and sink, as expressions.
struct ProductEnds {
  std::string rows{};  ///< Only for a product that rounds its activations.
  std::string sink{};

  std::string sink_of(KernelWriter& out, const Sink& own) const {
    return sink.empty() ? out.sink(own) : sink;
  }
};

Written write_product(KernelWriter& out, const ProductTask& task, const DeviceProfile& profile,
                      const ProductEnds& ends);
Written write_product(KernelWriter& out, const CodedProductTask& task, const DeviceProfile& profile,
                      const ProductEnds& ends);

}  // namespace ingot::cpu
