#pragma once

#include <map>
#include <string>

#include "frontends/stored_elements.h"
#include "graph/files.h"

namespace ingot {

/// A `.safetensors` file. Each tensor is read when it is asked for, so that those which are not
/// may be of any type.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(fs::path path);

  /// Unsigned integers of 32 and 64 bits become i64.
  Tensor read(const std::string& name) const;
  std::vector<std::string_view> names() const;

 private:
  struct Entry {
    std::string dtype;
    Extents shape;
    int64_t offset, bytes;
  };

  void parse(std::string_view start);

  fs::path path_;
  std::map<std::string, Entry> entries_;
};

/// All that stands in front of such tensors, which follow in this order without gaps.
std::string safetensors_header(const std::vector<std::pair<std::string, Type>>& tensors);

void write_safetensors(const fs::path& path, const std::map<std::string, Tensor>& tensors);

}  // namespace ingot
