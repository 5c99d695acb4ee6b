#include "graph/files.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "graph/error.h"
#include "graph/format.h"

namespace ingot {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_on_file(std::string_view action, const fs::path& path, int error) {
  fail("cannot {} {}: {}", action, path.string(), std::generic_category().message(error));
}

}  // namespace

std::string read_file(const fs::path& path) {
  const OpenFile file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file("read", path, errno);
  // The size is only a hint: pipes and /proc files have none.
  std::error_code no_size;
  const uintmax_t hint = fs::file_size(path, no_size);
  std::string content((no_size ? 0 : hint) + BUFSIZ, '\0');
  size_t filled = 0;
  while ((filled += std::fread(&content[filled], 1, content.size() - filled, file.get())) ==
         content.size()) {
    content.resize(2 * filled);
  }
  if (std::ferror(file.get()) != 0) fail_on_file("read", path, errno);
  content.resize(filled);
  return content;
}

void read_file_part(const fs::path& path, int64_t offset, std::span<char> into) {
  std::ifstream file(path, std::ios::binary);
  if (file.seekg(offset).read(into.data(), std::ssize(into))) return;
  fail("cannot read {}: {}", path.string(),
       file.eof() ? "it is truncated" : std::generic_category().message(errno));
}

std::string read_file_start(const fs::path& path, int64_t most) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  std::string start(std::min<uintmax_t>(size, most), '\0');
  read_file_part(path, 0, start);
  return start;
}

void write_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  static std::atomic<int> serial;
  const fs::path draft = path.parent_path() / fmt::format(".ingot-{}-{}.part", getpid(), serial++);
  OpenFile file(std::fopen(draft.c_str(), "wbe"));
  if (!file) fail_on_file("write", path, errno);
  bool written = true;
  for (const std::string_view part : parts) {
    written = written &&
              (part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  }
  if (written && std::fclose(file.release()) == 0 && std::rename(draft.c_str(), path.c_str()) == 0)
    return;
  const int error = errno;
  std::remove(draft.c_str());
  fail_on_file("write", path, error);
}

void check_writable(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (path.filename().empty() || (fs::exists(status) && !fs::is_regular_file(status)))
    fail("cannot write {}: it is no regular file", in_quotes(path.string()));
  if (!fs::status_known(status)) fail_on_file("write", path, error.value());
  std::string probe = path.parent_path() / ".ingot-XXXXXX";
  const int file = mkstemp(probe.data());
  if (file < 0) fail_on_file("write", path, errno);
  close(file);
  fs::remove(probe);
}

TemporaryFolder::TemporaryFolder(const fs::path& prefix) {
  std::string name = prefix.string() + "XXXXXX";
  if (!mkdtemp(name.data())) fail_on_file("make a folder in", prefix.parent_path(), errno);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ingot
