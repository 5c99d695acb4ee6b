// NumPy's file format for one array.
#pragma once

#include "graph/files.h"
#include "graph/tensor.h"

namespace ingot {

/// Reads formats 1 to 3, in either byte order and either axis order. Small and unsigned integers
/// are widened to i32 or i64.
Tensor read_npy(const fs::path& path);
/// These two keep the integers of 8 and 16 bits.
Tensor read_exact_npy(const fs::path& path);
Tensor parse_npy(std::string_view bytes);

/// A tensor as the bytes of its file. NumPy has no bf16, so that is written as f32.
class NpyBytes {
 public:
  explicit NpyBytes(const Tensor& tensor);

  std::vector<std::string_view> parts() const;

 private:
  Tensor stored_;
  std::string header_;
};

void write_npy(const fs::path& path, const Tensor& tensor);

}  // namespace ingot
