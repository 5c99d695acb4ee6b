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

inline DType dtype_from_json(const Json& json) {
  const std::optional<DType> parsed = parse_dtype(json.get<std::string>());
  if (!parsed) fail("{} is no element type", json.dump());
  return *parsed;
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
