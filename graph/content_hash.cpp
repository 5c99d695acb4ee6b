#include "graph/content_hash.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace ingot {

std::string content_hash(std::string_view content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string file_hash(const fs::path& path) {
  std::string hashes, part(1 << 20, 0);
  for (uintmax_t at = 0, size = fs::file_size(path); at < size; at += part.size()) {
    part.resize(std::min<uintmax_t>(part.size(), size - at));
    read_file_part(path, static_cast<int64_t>(at), part);
    hashes += content_hash(part);
  }
  return content_hash(hashes);
}

}  // namespace ingot
