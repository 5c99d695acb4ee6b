#include "artifact/build/cache.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "graph/error.h"

namespace ingot {

fs::path user_cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value ? value : "");
  };
  if (fs::path own = variable("INGOT_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path caches = variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "ingot";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache" / "ingot";
  return fs::current_path() / ".ingot-cache";
}

std::optional<std::string> BuildCache::find(const std::string& key) const {
  std::string entry;
  try {
    entry = read_file(folder_ / key);
  } catch (const Error&) {
    return std::nullopt;
  }
  const size_t checksum_end = entry.find('\n');
  if (checksum_end == std::string::npos) return std::nullopt;
  std::string content = entry.substr(checksum_end + 1);
  if (entry.substr(0, checksum_end) != content_hash(content)) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(folder_ / key, fs::file_time_type::clock::now(), read_only);
  return content;
}

void BuildCache::store(const std::string& key, std::string_view content) const {
  try {
    fs::create_directories(folder_);
    write_file(folder_ / key, {content_hash(content), "\n", content});
  } catch (const std::runtime_error& error) {
    static std::once_flag warned;
    std::call_once(warned, [&] { spdlog::warn("the build cache is not kept: {}", error.what()); });
  }
}

void BuildCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code gone;  // Another process may be trimming too.
  for (fs::directory_iterator file(folder_, gone); file != fs::directory_iterator();
       file.increment(gone)) {
    const Entry entry{file->last_write_time(gone), static_cast<int64_t>(file->file_size(gone)),
                      file->path()};
    if (!gone) entries.push_back(entry);
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  int64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > capacity_) fs::remove(entry.path, gone);
  }
}

}  // namespace ingot
