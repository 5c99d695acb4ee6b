#pragma once

#include <map>
#include <optional>
#include <set>
#include <variant>

#include "graph/files.h"

namespace ingot {

/// What an ONNX file declares, whether or not ingot can compile it.
struct OnnxOutline {
  struct Port {
    std::string name, type;
    /// Numbers and names; nothing if even the rank is not known.
    std::optional<std::vector<std::variant<int64_t, std::string>>> shape;
  };

  std::vector<Port> inputs, outputs;
  std::map<std::string, int> operators;  ///< With those inside subgraphs and functions.
  std::map<std::string, std::string> texts, metadata;  ///< Its own fields, and its makers'.
  int64_t version = 0;
  std::set<std::string> data_files;  ///< Relative to its folder.
};

/// Nothing if this is no ONNX file, or a damaged one.
std::optional<OnnxOutline> outline_onnx(const fs::path& path);

}  // namespace ingot
