#include "frontends/tensor_folder.h"

#include <spdlog/spdlog.h>

#include <ranges>

#include "frontends/npy.h"
#include "frontends/npz.h"
#include "frontends/stored_elements.h"

namespace ingot {
namespace {

using Wanted = std::vector<std::pair<std::string, DType>>;

/// `named` holds pairs whose first member is a tensor's name.
std::map<std::string, std::string> files_of(const auto& named) {
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto& entry : named) names.push_back(entry.first);
  return tensor_file_names(names);
}

bool is_archive(const fs::path& path) {
  std::error_code unreadable;
  return lower_case(path.extension().string()) == ".npz" && !fs::is_directory(path, unreadable);
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
}

Tensor converted(const Tensor& stored, DType dtype, const std::string& place) {
  Tensor tensor = in_context(fmt::format("{} holds {}", place, stored.dtype()),
                             [&] { return checked_cast(stored, dtype); });
  // f32 is the only way to store bf16.
  if (stored.dtype() != dtype && !(stored.dtype() == DType::f32 && dtype == DType::bf16))
    spdlog::info("{}: converted from {} to {}", place, stored.dtype(), dtype);
  return tensor;
}

NamedTensors read_archive(const fs::path& path, const Wanted& wanted,
                          const std::vector<std::string>& constant_inputs) {
  const NpzFile archive(path);
  const std::vector<std::string_view> given = archive.names();
  for (const std::string& name : constant_inputs) {
    if (std::ranges::count(given, name) > 0) refuse_value_for(name);
  }
  NamedTensors tensors;
  for (const auto& [name, dtype] : wanted) {
    const std::string place = fmt::format("{}: array {}", path.string(), in_quotes(name));
    tensors.emplace(name, converted(archive.read(name), dtype, place));
  }
  return tensors;
}

NamedTensors read_files(const fs::path& folder, const Wanted& wanted,
                        const std::vector<std::string>& constant_inputs) {
  const std::map<std::string, std::string> files = files_of(wanted);
  std::error_code unreadable;
  if (!wanted.empty() && !fs::is_directory(folder, unreadable)) {
    fail("{} is not a folder or an .npz file; it should hold one file per input, such as {}",
         folder.string(), files.at(wanted.front().first));
  }
  for (const std::string& name : constant_inputs) {
    const std::string file = tensor_file_name(name);
    if (fs::exists(folder / file, unreadable) &&
        std::ranges::count(files | std::views::values, file) == 0)
      in_context((folder / file).string(), [&] { refuse_value_for(name); });
  }
  NamedTensors tensors;
  for (const auto& input : wanted) {
    in_context(fmt::format("input {}", in_quotes(input.first)), [&] {
      const fs::path file = folder / files.at(input.first);
      tensors.emplace(input.first, converted(read_exact_npy(file), input.second, file));
    });
  }
  return tensors;
}

}  // namespace

NamedTensors read_tensor_folder(const fs::path& folder, const Wanted& wanted,
                                const std::vector<std::string>& constant_inputs) {
  return (is_archive(folder) ? read_archive : read_files)(folder, wanted, constant_inputs);
}

bool holds_tensor(const fs::path& folder, const std::string& name) {
  if (is_archive(folder)) return std::ranges::count(NpzFile(folder).names(), name) > 0;
  std::error_code unreadable;
  return fs::exists(folder / tensor_file_name(name), unreadable);
}

std::map<std::string, std::string> write_tensor_folder(const fs::path& folder,
                                                       const NamedTensors& tensors) {
  std::map<std::string, std::string> places = files_of(tensors);
  if (is_archive(folder)) {
    make_folder(folder.parent_path());
    write_npz(folder, tensors);
    for (auto& [name, place] : places) place = folder.string() + ':' + printable(name);
    return places;
  }
  make_folder(folder);
  for (auto& [name, place] : places) {
    place = folder / place;
    write_npy(place, tensors.at(name));
  }
  return places;
}

}  // namespace ingot
