#include "compiler/narrowing.h"

#include <spdlog/spdlog.h>

#include "backends/backend.h"
#include "targets/dot_products.h"

namespace ingot {

Narrowing narrowing_of(const Manifest& manifest, const std::optional<Samples>& samples) {
  Narrowing narrowing{backend_of(manifest.target).narrow_kernels(manifest.target),
                      manifest.quantize, manifest.keep_float};
  if (samples) narrowing.for_each_sample = std::bind_front(&Samples::for_each, &*samples);
  return narrowing;
}

void announce_limits(const Narrowing& narrowing, const DeviceProfile& target) {
  if (!narrowing.mode) return;
  const NarrowKernels& kernels = narrowing.kernels;
  const Quantization mode = *narrowing.mode;
  const bool is_integer = mode == Quantization::int8 || mode == Quantization::int4;
  const auto warn = [&](std::string_view text) {
    spdlog::warn("--quantize {} on {}: {}", to_string(mode), in_quotes(target.name), text);
  };
  if (narrowing.for_each_sample && !is_integer) warn("calibration changes only int8 and int4");
  if (mode == Quantization::fp8 && kernels.widens_weights) {
    warn("a CPU has no 8-bit floats, so the weights are smaller but the model is slower; try int8");
  } else if (is_integer && kernels.multiplies_bytes) {
    if (dot_product_of(target).file == "plain")
      warn("it has no dot product of bytes, so only layers that wait for memory get faster");
  } else if (is_integer && kernels.decodes_for_halves) {
    spdlog::info(
        "a GPU multiplies these weights in 16 bits, so only products of few rows get faster");
  } else if (!kernels.widens_weights && !(mode == Quantization::fp8 && kernels.multiplies_fp8)) {
    warn(
        "each run decodes the weights, so they are smaller but the model is slower; try "
        "--precision f16");
  }
}

}  // namespace ingot
