#include "frontends/tensor_folder.h"

#include <spdlog/spdlog.h>

#include "frontends/npy.h"
#include "frontends/npz.h"
#include "frontends/stored_elements.h"

namespace ingot {
namespace {

/// `named` holds pairs whose first member is a tensor's name.
void check_distinct_files(const auto& named) {
  std::map<std::string, std::string> owners;
  for (const auto& [name, unused] : named) {
    const auto [owner, is_new] = owners.emplace(tensor_file_name(name), name);
    if (!is_new) {
      fail("the tensors {} and {} would share the file {}; rename one of them",
           in_quotes(owner->second), in_quotes(name), owner->first);
    }
  }
}

Tensor converted(const Tensor& stored, DType dtype, const std::string& place) {
  Tensor tensor = in_context(fmt::format("{} holds {}", place, stored.dtype()),
                             [&] { return checked_cast(stored, dtype); });
  // f32 is the only way to store bf16.
  if (stored.dtype() != dtype && !(stored.dtype() == DType::f32 && dtype == DType::bf16))
    spdlog::info("{}: converted from {} to {}", place, stored.dtype(), dtype);
  return tensor;
}

NamedTensors read_archive(const fs::path& path,
                          const std::vector<std::pair<std::string, DType>>& wanted) {
  const NpzFile archive(path);
  NamedTensors tensors;
  for (const auto& [name, dtype] : wanted) {
    const std::string place = fmt::format("{}: array {}", path.string(), in_quotes(name));
    tensors.emplace(name, converted(archive.read(name), dtype, place));
  }
  return tensors;
}

}  // namespace

std::string tensor_file_name(std::string_view name) {
  std::string file;
  bool in_wide_character = false;
  for (const char c : name) {
    // One character of UTF-8 is a byte 11xxxxxx and some bytes 10xxxxxx.
    const int top_bits = static_cast<unsigned char>(c) >> 6;
    if (in_wide_character && top_bits == 0b10) continue;
    in_wide_character = top_bits == 0b11;
    file += c == '.' || c == '-' || is_identifier(std::string{'_', c}) ? c : '_';
  }
  return file + ".npy";
}

NamedTensors read_tensor_folder(const fs::path& folder,
                                const std::vector<std::pair<std::string, DType>>& wanted) {
  std::error_code unreadable;
  const bool is_folder = fs::is_directory(folder, unreadable);
  if (!is_folder && lower_case(folder.extension().string()) == ".npz")
    return read_archive(folder, wanted);
  check_distinct_files(wanted);
  if (!wanted.empty() && !is_folder) {
    fail("{} is not a folder or an .npz file; it should hold one file per input, such as {}",
         folder.string(), tensor_file_name(wanted.front().first));
  }
  NamedTensors tensors;
  for (const auto& input : wanted) {
    in_context(fmt::format("input {}", in_quotes(input.first)), [&] {
      const fs::path file = folder / tensor_file_name(input.first);
      tensors.emplace(input.first, converted(read_npy(file), input.second, file));
    });
  }
  return tensors;
}

void write_tensor_folder(const fs::path& folder, const NamedTensors& tensors) {
  check_distinct_files(tensors);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
  for (const auto& [name, tensor] : tensors) write_npy(folder / tensor_file_name(name), tensor);
}

}  // namespace ingot
