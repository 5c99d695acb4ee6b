#include "backends/cpu/write_images.h"

#include <array>

#include "backends/cpu/write_copy.h"

namespace ingot::cpu {
namespace {

std::string slide_text(KernelWriter& out, const SlidingAxis& axis) {
  if (axis.taps == 1 && axis.inputs == 1 && !axis.is_padded()) return "flat()";
  return fmt::format("slide<{}, {}, {}>({}, {}, {}, {}, {})", axis.taps, axis.stride, axis.dilation,
                     out.size(axis.inputs), out.size(axis.outputs), out.size(axis.pad_before),
                     out.size(axis.pad_after), out.size(axis.pitch));
}

std::string declare_at(KernelWriter& out, const SlidingWindow& window, const std::string& data) {
  const std::array slides{slide_text(out, window.axes[0]), slide_text(out, window.axes[1]),
                          slide_text(out, window.axes[2])};
  return out.declare("x",
                     fmt::format("images({}, {}, {}, {},\n      {})", data, out.size(window.batch),
                                 out.size(window.input.batches.stride()),
                                 out.size(window.input.columns.stride()), fmt::join(slides, ", ")));
}

}  // namespace

std::string declare_images(KernelWriter& out, const SlidingWindow& window) {
  return declare_at(out, window,
                    out.input_pointer("x_data", window.input.buffer, window.input.offset));
}

std::string declare_dense_images(KernelWriter& out, const SlidingWindow& window,
                                 const Dim& channels, DType dtype) {
  if (window.input.columns.is_dense()) return declare_images(out, window);
  const auto& [z, y, x] = window.axes;
  return declare_at(
      out, as_dense_copy(window, channels, dtype),
      write_dense_copy(out, "x", window.input,
                       {window.batch, z.inputs * y.inputs * x.inputs, channels}, dtype));
}

}  // namespace ingot::cpu
