#pragma once

#include "artifact/manifest.h"
#include "graph/tensor.h"

namespace ingot {

/// What changes with a replaceable artifact's weights: a hash of each of its three files, which
/// are of use only together, and one of each weight's elements in any order.
class Checksums {
 public:
  static std::string file_name(const Manifest& manifest) {
    return manifest.name + ".checksums.json";
  }

  Checksums() = default;
  /// Throws unless they are those of the files.
  Checksums(const fs::path& artifact, const Manifest& manifest);

  /// Takes new values. Warns of a weight that had the same elements as one of them and stays, as
  /// the copy that an exporter makes of a tied embedding.
  void update(const NamedTensors& weights);
  /// Comes after the other three files.
  void write(const fs::path& artifact, const Manifest& manifest) const;

 private:
  std::map<std::string, uint64_t> weights_;
};

}  // namespace ingot
