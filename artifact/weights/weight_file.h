#pragma once

#include "backends/emitted.h"
#include "graph/files.h"

namespace ingot {

/// A file of packed weights, before they are evaluated.
struct WeightFile {
  std::string header;
  int64_t bytes = 0;
  std::map<int64_t, Recipe> packed{};  ///< By their offsets in the file. None is empty.

  /// The header of the `mapped` format gets that hash.
  static WeightFile of(const Emitted& emitted, const std::string& hash = "");

  /// Evaluates one block at a time. All other bytes are zeros, or those of the `old` file.
  void write(const fs::path& path, const fs::path& old = {},
             const std::function<void(std::string_view block)>& observe = {}) const;
};

}  // namespace ingot
