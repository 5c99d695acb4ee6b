#include "backends/cuda/product_maps.h"

#include "backends/cuda/lowering.h"
#include "backends/cuda/product_choices.h"

namespace ingot::cuda {

std::optional<std::string> ProductMaps::of_a(const rt::WarpgroupProductConfig& config) {
  if (needs_maps(config))
    return of_panels(start_of(task_.a), task_.a, task_.m, config.a_lines, config.tile_m);
  if (!maps_rows(task_, config)) return std::nullopt;
  return of_rows(config.tile_m);
}

std::optional<std::string> ProductMaps::of_b(const rt::WarpgroupProductConfig& config) {
  if (!needs_maps(config)) return std::nullopt;
  return of_panels(start_of(task_.b), transposed(task_.b), task_.n, config.b_lines, config.tile_n);
}

std::optional<std::string> ProductMaps::of_y(const rt::WarpgroupProductConfig& config) {
  if (!config.has_outbox) return std::nullopt;
  const Access& y = task_.sink.output;
  return map_boxes(start_of(y), y, task_.m, floor_div(task_.n, task_.fan()),
                   config.tile_n / task_.fan(), writer_);
}

const std::string& ProductMaps::start_of(const Access& tensor) {
  std::string& name = starts_[&tensor];
  if (name.empty()) {
    name = &tensor == &task_.sink.output
               ? writer_.output_pointer("mapped", tensor.buffer, tensor.offset)
               : writer_.input_pointer("mapped", tensor.buffer, tensor.offset);
  }
  return name;
}

std::string ProductMaps::of_panels(const std::string& data, const Access& x, const Dim& rows,
                                   rt::PanelLines lines, int tile_rows) {
  return lines == rt::PanelLines::along_k
             ? map_matrices(data, x, rows, task_.k, tile_rows, writer_)
             : map_matrices(data, transposed(x), task_.k, rows, rt::PanelLayout::depth, writer_);
}

std::string ProductMaps::of_rows(int tile_rows) {
  const auto size = [&](const Dim& dim) { return host_size(writer_, dim); };
  const std::string& data = start_of(task_.a);
  if (!task_.mapped_window) {
    return fmt::format("map_rows(executor, {}, {}, {}, {}, {})", data, size(task_.m), task_.k,
                       size(task_.a.rows.stride()), tile_rows);
  }
  const SlidingWindow& window = *task_.mapped_window;
  const auto axis = [&](const SlidingAxis& one) {
    return fmt::format("{{{}, {}, {}, {}, {}, {}, {}}}", size(one.inputs), size(one.pitch),
                       size(one.pad_before), size(one.pad_after), one.taps, one.stride,
                       one.dilation);
  };
  return fmt::format("map_patches(executor, {}, {}, {}, {}, {}, {}, {})", data, size(window.batch),
                     size(window.input.batches.stride()), axis(window.axes[1]),
                     axis(window.axes[2]), task_.k.value() / window.taps(), tile_rows);
}

}  // namespace ingot::cuda
