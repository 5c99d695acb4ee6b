#pragma once

#include "graph/files.h"
#include "graph/interpreter.h"

struct zip;

namespace ingot {

/// What `numpy.savez` and `numpy.savez_compressed` write: a zip archive of `.npy` files.
class NpzFile {
 public:
  explicit NpzFile(fs::path path);

  Tensor read(const std::string& name) const;
  std::vector<std::string_view> names() const;

 private:
  std::string unpack(const std::string& member) const;

  fs::path path_;
  std::shared_ptr<zip> archive_;
};

/// As `numpy.savez` does. The file appears whole or not at all.
void write_npz(const fs::path& path, const NamedTensors& tensors);

}  // namespace ingot
