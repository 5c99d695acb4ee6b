#pragma once

#include <nlohmann/json.hpp>

#include "graph/error.h"

namespace ingot {

/// Refuses deep nesting, since the library copies and prints a document by recursion.
template <class Json>
Json parse_json(std::string_view text) {
  constexpr int max_depth = 32;
  return Json::parse(text, [](int depth, typename Json::parse_event_t, const Json&) {
    if (depth > max_depth) fail("the JSON is nested more than {} levels deep", int{max_depth});
    return true;
  });
}

}  // namespace ingot
