#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

std::string map_arguments(const std::string& data, const Access& matrices, const Dim& rows,
                          const Dim& columns, int tile_side, KernelWriter& writer) {
  Dim reach;
  std::string stride_bits = "0";
  for (const auto& [size, stride] : matrices.batches.axes) {
    reach += (size - 1) * stride;
    stride_bits += fmt::format(" | ({})", host_size(writer, stride));
  }
  return fmt::format("executor, {}, {}, {}, {}, {}, {}, {}", data, host_size(writer, rows),
                     host_size(writer, columns), host_size(writer, matrices.rows.stride()),
                     tile_side, host_size(writer, reach), stride_bits);
}

}  // namespace

std::string host_size(KernelWriter& writer, const Dim& size) {
  return size.is_static() ? to_string(size) : writer.size(size);
}

std::string matrix_rows(const std::string& view, const Dim& columns, const Access& access) {
  return fmt::format("matrix_rows<{}>({})", may_have_vectors(columns, access), view);
}

Launch sweep(std::string header, const rt::SweepConfig& config, const Dim& rows, const Dim& columns,
             std::string call) {
  const Dim vectors =
      ceil_div(rows, config.row_group) * config.row_group * ceil_div(columns, config.width);
  return {std::move(header), to_text(config), std::move(call), rt::SweepConfig::threads,
          ceil_div(vectors, rt::SweepConfig::threads * config.unroll)};
}

std::string map_matrices(const std::string& data, const Access& matrices, const Dim& rows,
                         const Dim& columns, int tile_rows, KernelWriter& writer) {
  return fmt::format("map_rows({})",
                     map_arguments(data, matrices, rows, columns, tile_rows, writer));
}

std::string map_boxes(const std::string& data, const Access& matrices, const Dim& rows,
                      const Dim& columns, int tile_columns, KernelWriter& writer) {
  return fmt::format("map_boxes({})",
                     map_arguments(data, matrices, rows, columns, tile_columns, writer));
}

}  // namespace ingot::cuda
