#include "frontends/npz.h"

#include <zip.h>

#include <array>
#include <list>

#include "frontends/file_kind.h"
#include "frontends/npy.h"

namespace ingot {
namespace {

constexpr std::string_view member_suffix = ".npy";

}  // namespace

NpzFile::NpzFile(fs::path path) : path_(std::move(path)) {
  if (zip_t* archive = zip_open(path_.c_str(), ZIP_RDONLY, nullptr)) {
    archive_.reset(archive, zip_discard);
    return;
  }
  const std::string bytes = read_file(path_);
  in_context(path_.string(), [&] {
    if (!bytes.starts_with("PK")) refuse_mistaken_file(bytes);
    fail("the file is truncated, or it is not an .npz file; write it with numpy.savez");
  });
}

std::vector<std::string_view> NpzFile::names() const {
  std::vector<std::string_view> all;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* text = zip_get_name(archive_.get(), i, 0);
    if (const std::string_view member = text ? text : ""; member.ends_with(member_suffix))
      all.push_back(member.substr(0, member.size() - member_suffix.size()));
  }
  return all;
}

Tensor NpzFile::read(const std::string& name) const {
  const std::vector<std::string_view> known = names();
  if (std::ranges::count(known, name) == 0) {
    fail("{} has no array {}; it has {}", path_.string(), in_quotes(name),
         known.empty() ? "none" : printable(fmt::to_string(fmt::join(known, ", "))));
  }
  return in_context(fmt::format("{}: array {}", path_.string(), in_quotes(name)),
                    [&] { return parse_npy(unpack(name + std::string(member_suffix))); });
}

/// In blocks, since the size that the archive states may be false.
std::string NpzFile::unpack(const std::string& member) const {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen(archive_.get(), member.c_str(), 0), zip_fclose);
  if (!file) fail("cannot unpack it: {}", zip_strerror(archive_.get()));
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail("cannot unpack it: {}", zip_file_strerror(file.get()));
    bytes.append(block.data(), count);
  }
  return bytes;
}

void write_npz(const fs::path& path, const NamedTensors& tensors) {
  check_writable(path);
  std::list<NpyBytes> members;  // They are read when the archive closes.
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) fail("cannot write {}", path.string());
  const auto check = [&](bool is_done) {
    if (!is_done) fail("cannot write {}: {}", path.string(), zip_strerror(archive.get()));
  };
  for (const auto& [name, tensor] : tensors) {
    std::vector<zip_buffer_fragment_t> fragments;
    for (const std::string_view part : members.emplace_back(tensor).parts())
      fragments.push_back(
          {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(part.data())), part.size()});
    zip_source_t* source =
        zip_source_buffer_fragment(archive.get(), fragments.data(), fragments.size(), 0);
    const zip_int64_t index =
        zip_file_add(archive.get(), (name + std::string(member_suffix)).c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    check(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  check(zip_close(archive.get()) == 0);
  std::ignore = archive.release();
}

}  // namespace ingot
