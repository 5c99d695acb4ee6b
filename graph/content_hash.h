#pragma once

#include <string>
#include <string_view>

namespace ingot {

/// 128 bits, in hexadecimal.
std::string content_hash(std::string_view content);

}  // namespace ingot
