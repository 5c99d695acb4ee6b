#include "frontends/safetensors.h"

#include <cstring>

#include "frontends/file_kind.h"
#include "frontends/json_reading.h"
#include "frontends/model.h"
#include "frontends/spelling.h"
#include "runtime/element_types.h"

namespace ingot {
namespace {

StoredType parse_type(const std::string& name) {
  const auto own = find_dtype([&](const ElementType& type) { return name == type.safetensors; });
  if (own) return stored_type(*own);
  using enum StoredType::Kind;
  static const std::map<std::string, StoredType> types{
      {"I16", {signed_integer, 2}},   {"I8", {signed_integer, 1}},
      {"U64", {unsigned_integer, 8}}, {"U32", {unsigned_integer, 4}},
      {"U16", {unsigned_integer, 2}}, {"U8", {unsigned_integer, 1}}};
  if (!types.contains(name)) fail("the element type {} is not supported", in_quotes(name));
  return types.at(name);
}

}  // namespace

SafetensorsFile::SafetensorsFile(fs::path path) : path_(std::move(path)) {
  constexpr int64_t telling_bytes = 1 << 16;
  const std::string start = read_file_start(path_, telling_bytes);
  in_context(path_.string(), [&] {
    try {
      parse(start);
    } catch (const nlohmann::json::exception& error) {
      fail("the header is damaged: {}", printable(error.what()));
    }
  });
}

void SafetensorsFile::parse(std::string_view start) {
  const uint64_t file_size = fs::file_size(path_);
  uint64_t header_size = 0;
  if (start.size() >= sizeof header_size)
    std::memcpy(&header_size, start.data(), sizeof header_size);
  if (header_size == 0 || header_size > file_size - sizeof header_size) {
    refuse_mistaken_file(start);
    fail("the file is truncated, or it is not a safetensors file");
  }
  std::string text(header_size, '\0');
  read_file_part(path_, sizeof header_size, text);
  const auto header = parse_json<nlohmann::json>(text);
  const uint64_t data_start = sizeof header_size + header_size, data_size = file_size - data_start;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    const nlohmann::json& fields = item.value();
    const auto [begin, end] = fields.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end > data_size) {
      fail("the file is truncated: tensor {} takes bytes {} to {} of {}", in_quotes(item.key()),
           begin, end, data_size);
    }
    entries_[item.key()] = {
        fields.at("dtype").get<std::string>(), fields.at("shape").get<Extents>(),
        static_cast<int64_t>(data_start + begin), static_cast<int64_t>(end - begin)};
  }
}

std::vector<std::string_view> SafetensorsFile::names() const { return keys_of(entries_); }

Tensor SafetensorsFile::read(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    fail("{} has no tensor {}{}", path_.string(), in_quotes(name), did_you_mean(name, names()));
  }
  const Entry& entry = found->second;
  return in_context(fmt::format("{}: tensor {}", path_.string(), in_quotes(name)), [&] {
    return read_elements(path_, entry.offset, entry.bytes, parse_type(entry.dtype), entry.shape);
  });
}

NamedTensors read_safetensors(const fs::path& path) {
  const SafetensorsFile file(path);
  NamedTensors tensors;
  for (const std::string_view name : file.names())
    tensors.emplace(name, file.read(std::string(name)));
  return tensors;
}

std::string safetensors_header(const std::vector<std::pair<std::string, Type>>& tensors) {
  nlohmann::json header = nlohmann::json::object();
  for (int64_t end = 0; const auto& [name, type] : tensors) {
    const Extents shape = evaluate(type.shape, {});
    const int64_t begin = std::exchange(end, end + element_count(shape) * size_of(type.dtype));
    header[name] = {{"dtype", traits(type.dtype).safetensors},
                    {"shape", shape},
                    {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(uint64_t), ' ');
  const uint64_t size = text.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text;
}

void write_safetensors(const fs::path& path, const std::map<std::string, Tensor>& tensors) {
  std::vector<std::pair<std::string, Type>> types;
  std::vector<std::string_view> parts(1);
  for (const auto& [name, tensor] : tensors) {
    types.emplace_back(name, tensor.type());
    parts.push_back(tensor.raw());
  }
  const std::string header = safetensors_header(types);
  parts[0] = header;
  write_file(path, parts);
}

}  // namespace ingot
