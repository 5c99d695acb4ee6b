#include "artifact/build/paged_file.h"

#include "graph/error.h"

namespace ingot {
namespace {

constexpr size_t huge_page = size_t{2} << 20;

}  // namespace

PagedFile::PagedFile(fs::path path) : path_(std::move(path)), file_(path_, std::ios::binary) {
  check();
}

void PagedFile::append(std::string_view bytes) {
  size_ += std::ssize(bytes);
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, huge_page - page_.size());
    page_ += part;
    bytes.remove_prefix(part.size());
    if (page_.size() == huge_page) write_page();
  }
}

void PagedFile::pad_to(int64_t size) { append(std::string(size - size_, '\0')); }

void PagedFile::append_from(const fs::path& other, int64_t size, int64_t shift) {
  for (std::string part; size_ < size; append(part)) {
    part.resize(std::min<size_t>(size - size_, huge_page));
    read_file_part(other, size_ - shift, part);
  }
}

void PagedFile::close() {
  write_page();
  file_.close();
  check();
}

void PagedFile::write_page() {
  file_.write(page_.data(), std::ssize(page_)).flush();
  check();
  page_.clear();
}

void PagedFile::check() const {
  if (!file_) fail("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

void copy_in_pages(const fs::path& from, const fs::path& to) {
  PagedFile target(to);
  target.append_from(from, static_cast<int64_t>(fs::file_size(from)));
  target.close();
  fs::permissions(to, fs::status(from).permissions());
}

}  // namespace ingot
