#pragma once

#include <optional>
#include <string>

#include "graph/content_hash.h"
#include "graph/files.h"

namespace ingot {

/// $INGOT_CACHE_DIR, or `ingot` in the user's cache folder.
fs::path user_cache_folder();

/// Compiled code by the hash of all that went into it. Entries appear by rename and carry their
/// own checksum, so that processes can share the folder. If it cannot be written, nothing is kept.
class BuildCache {
 public:
  static constexpr int64_t default_capacity = int64_t{256} << 20;

  explicit BuildCache(fs::path folder = user_cache_folder() / "objects",
                      int64_t capacity = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view content) const;
  /// Removes the entries that have been unused the longest, down to the capacity.
  void trim() const;

 private:
  fs::path folder_;
  int64_t capacity_;
};

}  // namespace ingot
