#pragma once

#include <fstream>

#include "graph/files.h"

namespace ingot {

/// Writes a file one whole huge page at a time. Linux then caches it in such pages, and a program
/// that maps it takes one fault and one TLB entry for each 2 MiB.
class PagedFile {
 public:
  explicit PagedFile(fs::path path);

  void append(std::string_view bytes);
  /// Appends zeros up to that size.
  void pad_to(int64_t size);
  /// Up to that size, appends the bytes that another file has in the same places, less `shift`.
  void append_from(const fs::path& other, int64_t size, int64_t shift = 0);
  int64_t size() const { return size_; }
  /// Throws if anything could not be written.
  void close();

 private:
  void write_page();
  void check() const;

  fs::path path_;
  std::ofstream file_;
  std::string page_;
  int64_t size_ = 0;
};

void copy_in_pages(const fs::path& from, const fs::path& to);

}  // namespace ingot
