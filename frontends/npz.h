#pragma once

#include "graph/files.h"
#include "graph/tensor.h"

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

}  // namespace ingot
