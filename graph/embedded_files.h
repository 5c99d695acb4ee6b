#pragma once

#include <map>
#include <string_view>

namespace ingot {

/// The runtime, the kernels and the built-in profiles, by their paths in ingot's source tree.
/// cmake/Embed.cmake generates the definition.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace ingot
