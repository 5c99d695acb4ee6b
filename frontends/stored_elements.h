// Elements as files hold them, which includes types that no tensor has.
#pragma once

#include <string_view>

#include "graph/files.h"
#include "graph/tensor.h"

namespace ingot {

struct StoredType {
  enum class Kind : uint8_t { real, brain_float, signed_integer, unsigned_integer, boolean };

  Kind kind;
  int size;  ///< In bytes.
  bool big_endian = false;

  bool operator==(const StoredType&) const = default;
};

/// How a little-endian file holds `dtype`.
StoredType stored_type(DType dtype);

/// Unsigned integers of 32 and 64 bits become i64. Throws, before it
/// allocates, unless `bytes` has just the size that the shape needs.
Tensor decode_elements(std::string_view bytes, StoredType type, const Extents& shape);

/// The same for a part of a file, which is read straight into the tensor where it can be.
Tensor read_elements(const fs::path& path, int64_t offset, int64_t bytes, StoredType type,
                     const Extents& shape);

/// For the readers that gave i32 before there were narrower integers.
inline Tensor without_narrow_integers(const Tensor& x) {
  return is_narrow_integer(x.dtype()) ? x.cast(DType::i32) : x;
}

/// Like `Tensor::cast`, but throws if a value would change by more than a float's rounding.
Tensor checked_cast(const Tensor& tensor, DType dtype);

}  // namespace ingot
