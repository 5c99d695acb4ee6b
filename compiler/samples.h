// The inputs that calibrate a quantisation.
#pragma once

#include "artifact/manifest.h"
#include "graph/files.h"
#include "passes/quantization/narrowing.h"

namespace ingot {

/// A folder of input folders or .npz files; or one such sample.
class Samples {
 public:
  /// Reads them all once, and throws unless each is a run of the graph.
  Samples(const fs::path& folder, const Graph& graph);

  void for_each(const InputsVisitor& visit) const;
  size_t count() const { return paths_.size(); }
  const std::string& hash() const { return hash_; }

 private:
  std::vector<fs::path> paths_;
  Manifest ports_;  ///< Only its inputs and states.
  std::string hash_;
};

}  // namespace ingot
