// The runner's tensors, and their .npy files.
#pragma once

#include <string>
#include <vector>

#include "runtime/element_types.h"

namespace ingot::runner {

/// Prints the message as an error, and ends the program with status 1.
[[noreturn, gnu::format(printf, 1, 2)]] void quit(const char* format, ...);

/// It ends at a page that cannot be touched, so that a kernel which goes past its end is caught.
/// Its memory stays until the program ends.
struct Array {
  Array(int dtype, std::vector<int64_t> shape);

  int dtype;  ///< An ingot_dtype.
  std::vector<int64_t> shape;
  size_t count = 1, bytes;
  void* data;

  bool holds_floats() const { return element_types[dtype].is_float; }
  double float_at(size_t i) const;
  int64_t integer_at(size_t i) const;
};

/// The file must be little-endian, in C order, and of this type. f32 will do for 16-bit floats.
Array read_npy(const std::string& path, int dtype);
/// NumPy has no bf16, so that is written as f32.
void write_npy(const std::string& path, const Array& array);

}  // namespace ingot::runner
