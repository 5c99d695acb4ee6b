#pragma once

#include <nlohmann/json.hpp>

#include "graph/error.h"

namespace ingot {

/// Refuses deep nesting, since the library copies and prints a document by recursion; and floats
/// that not every integer type holds, since it converts them unchecked.
template <class Json>
Json parse_json(std::string_view text) {
  constexpr int max_depth = 32;
  return Json::parse(text, [](int depth, typename Json::parse_event_t, const Json& value) {
    if (depth > max_depth) fail("the JSON is nested more than {} levels deep", int{max_depth});
    if (value.is_number_float() && (value <= -1 || value >= INT32_MAX))
      fail("the number {} is out of range", value.dump());
    return true;
  });
}

}  // namespace ingot
