#include "graph/tensor_hash.h"

#include <string_view>

namespace ingot {

size_t sample_hash(const Tensor& tensor) {
  constexpr size_t sample_count = 64, sample_bytes = 256, multiplier = 31;
  const std::string_view bytes = tensor.raw();
  const size_t spacing = std::max(sample_bytes, bytes.size() / sample_count);
  size_t hash = bytes.size();
  for (size_t at = 0; at < bytes.size(); at += spacing)
    hash = hash * multiplier + std::hash<std::string_view>()(bytes.substr(at, sample_bytes));
  return hash;
}

}  // namespace ingot
