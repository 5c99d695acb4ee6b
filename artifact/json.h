// JSON for the types that several reports share.
#pragma once

#include <nlohmann/json.hpp>

#include "graph/dim_parts.h"
#include "plan/plan.h"

namespace ingot {

using Json = nlohmann::ordered_json;

/// A number, or the formula as text.
inline Json dim_json(const Dim& dim) {
  return dim.is_static() ? Json(dim.value()) : Json(stored_text(dim));
}

inline Json port_json(const Port& port) {
  Json shape = Json::array();
  for (const Dim& dim : port.type.shape) shape.push_back(dim_json(dim));
  return {{"name", port.name}, {"dtype", to_string(port.type.dtype)}, {"shape", shape}};
}

/// Indented. Names from a model need not be UTF-8, so bad bytes are replaced.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ingot
