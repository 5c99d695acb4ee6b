#pragma once

#include "graph/files.h"

namespace ingot {

/// 128 bits, in hexadecimal.
std::string content_hash(std::string_view content);
/// That of the hashes of its megabytes, which are read one at a time.
std::string file_hash(const fs::path& path);

}  // namespace ingot
