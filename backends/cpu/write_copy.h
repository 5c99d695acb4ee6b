#pragma once

#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

/// Whether the rows, and not the columns, are neighbours in memory.
bool runs_down_rows(const Access& access);

/// Copies [batches, rows, columns] to dense scratch memory, and returns the pointer `name`_data.
/// The kernel needs map_tiles.h.
std::string write_dense_copy(KernelWriter& out, const std::string& name, const Access& from,
                             const Shape& sizes, DType dtype);

}  // namespace ingot::cpu
