#include "artifact/weights/checksums.h"

#include <spdlog/spdlog.h>

#include <cstring>

#include "artifact/weights/stored_recipes.h"
#include "frontends/json_reading.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

std::array<std::string, 3> files_of(const Manifest& manifest) {
  return {manifest.weights_file, recipes_file(manifest.name), sources_file(manifest.name)};
}

/// Of pairs of bytes, squared so that equal sums are no matter of equal means.
uint64_t sum_of_elements(const Tensor& x) {
  const std::string_view bytes = x.raw();
  uint64_t sum = 0;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint16_t pair = 0;
    std::memcpy(&pair, &bytes[at], sizeof pair);
    sum += uint64_t{pair} * pair + 1;
  }
  return sum;
}

}  // namespace

Checksums::Checksums(const fs::path& artifact, const Manifest& manifest) try {
  const Json json = parse_json<Json>(read_file(artifact / file_name(manifest)));
  for (const std::string& file : files_of(manifest)) {
    if (json.at("files").at(file) != file_hash(artifact / file)) {
      fail(
          "{} is damaged, or was copied from another artifact; use the folder that it was written "
          "to",
          (artifact / file).string());
    }
  }
  json.at("weights").get_to(weights_);
} catch (const Json::exception& error) {
  fail("{} is damaged: {}", (artifact / file_name(manifest)).string(), printable(error.what()));
}

void Checksums::update(const NamedTensors& weights) {
  std::map<uint64_t, std::string> changed;
  for (const auto& [name, value] : weights) {
    if (value.rank() < 2 || value.size() < 2) continue;  // Vectors are often equal by chance.
    const uint64_t sum = sum_of_elements(value);
    if (const uint64_t old = std::exchange(weights_[name], sum); old != sum)
      changed.emplace(old, name);
  }
  for (const auto& [name, sum] : weights_) {
    if (const auto copy = changed.find(sum); copy != changed.end() && !weights.contains(name)) {
      spdlog::warn(
          "weight {} had the same elements as {}, and keeps them; if the two are tied, give both",
          in_quotes(name), in_quotes(copy->second));
    }
  }
}

void Checksums::write(const fs::path& artifact, const Manifest& manifest) const {
  Json files = Json::object();
  for (const std::string& file : files_of(manifest)) files[file] = file_hash(artifact / file);
  write_file(artifact / file_name(manifest),
             Json{{"files", files}, {"weights", weights_}}.dump() + '\n');
}

}  // namespace ingot
