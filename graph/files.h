// Reading and writing whole files, with errors that name the file and the cause.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path);

/// Fills `into` from that offset on.
void read_file_part(const fs::path& path, int64_t offset, std::span<char> into);
/// Up to `most` bytes from the start.
std::string read_file_start(const fs::path& path, int64_t most);

/// Writes the parts one after another. The file appears whole or not at all.
void write_file(const fs::path& path, const std::vector<std::string_view>& parts);
inline void write_file(const fs::path& path, std::string_view content) {
  write_file(path, std::vector{content});
}

/// Throws now what `write_file` would throw after some long work.
void check_writable(const fs::path& path);

/// A new folder that is removed, with all in it, at the end of the scope.
class TemporaryFolder {
 public:
  /// The folder's path is `prefix` and six random characters.
  explicit TemporaryFolder(const fs::path& prefix = fs::temp_directory_path() / "ingot-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace ingot
