#pragma once

#include <map>
#include <string>

#include "frontends/stored_elements.h"
#include "graph/files.h"

namespace ingot {

/// A `.safetensors` file. Each tensor is decoded when it is asked for, so that those which are not
/// may be of any type.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(fs::path path);

  /// Small and unsigned integers are widened to i32 or i64.
  Tensor read(const std::string& name) const;
  std::vector<std::string_view> names() const;

 private:
  struct Entry {
    std::string dtype;
    Extents shape;
    std::string_view bytes;
  };

  void parse();

  fs::path path_;
  std::shared_ptr<const std::string> content_;  // The entries point into it.
  std::map<std::string, Entry> entries_;
};

void write_safetensors(const fs::path& path, const std::map<std::string, Tensor>& tensors);

}  // namespace ingot
