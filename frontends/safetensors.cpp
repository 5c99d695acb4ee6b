#include "frontends/safetensors.h"

#include <cstring>

#include "frontends/file_kind.h"
#include "frontends/json_reading.h"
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

SafetensorsFile::SafetensorsFile(fs::path path)
    : path_(std::move(path)), content_(std::make_shared<const std::string>(read_file(path_))) {
  in_context(path_.string(), [&] {
    try {
      parse();
    } catch (const nlohmann::json::exception& error) {
      fail("the header is damaged: {}", printable(error.what()));
    }
  });
}

void SafetensorsFile::parse() {
  std::string_view rest = *content_;
  uint64_t header_size = 0;
  if (rest.size() >= sizeof header_size) std::memcpy(&header_size, rest.data(), sizeof header_size);
  if (header_size == 0 || header_size > rest.size() - sizeof header_size) {
    refuse_mistaken_file(rest);
    fail("the file is truncated, or it is not a safetensors file");
  }
  rest.remove_prefix(sizeof header_size);
  const auto header = parse_json<nlohmann::json>(rest.substr(0, header_size));
  const std::string_view data = rest.substr(header_size);
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    const nlohmann::json& fields = item.value();
    const auto [begin, end] = fields.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end > data.size()) {
      fail("the file is truncated: tensor {} takes bytes {} to {} of {}", in_quotes(item.key()),
           begin, end, data.size());
    }
    entries_[item.key()] = {fields.at("dtype").get<std::string>(),
                            fields.at("shape").get<Extents>(), data.substr(begin, end - begin)};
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
    return decode_elements(entry.bytes, parse_type(entry.dtype), entry.shape);
  });
}

void write_safetensors(const fs::path& path, const std::map<std::string, Tensor>& tensors) {
  nlohmann::json header = nlohmann::json::object();
  std::vector<std::string_view> parts(2);  // The header's size, and the header.
  size_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t begin = std::exchange(end, end + tensor.bytes().size());
    header[name] = {{"dtype", traits(tensor.dtype()).safetensors},
                    {"shape", tensor.shape()},
                    {"data_offsets", {begin, end}}};
    parts.emplace_back(reinterpret_cast<const char*>(tensor.bytes().data()), end - begin);
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(uint64_t), ' ');
  const uint64_t header_size = text.size();
  parts[0] = {reinterpret_cast<const char*>(&header_size), sizeof header_size};
  parts[1] = text;
  write_file(path, parts);
}

}  // namespace ingot
