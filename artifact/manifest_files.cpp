// Which file of an artifact holds which variant's manifest.
#include "artifact/manifest.h"
#include "targets/families.h"

namespace ingot {
namespace {

Manifest read_from(const fs::path& path) {
  const std::string text = read_file(path);
  return in_context(path.string(), [&] { return parse_manifest(text); });
}

}  // namespace

std::string Manifest::own_file() const {
  return variants.empty() || target.variant == variants.front()
             ? std::string(file_name)
             : fmt::format("manifest.{}.json", target.variant);
}

void write_manifest(const fs::path& artifact, const Manifest& manifest) {
  const std::string text = to_json(manifest);
  in_context("the artifact would not load", [&] { return parse_manifest(text); });
  write_file(artifact / manifest.own_file(), text);
}

Manifest read_manifest(const fs::path& artifact, const std::string& max_variant) {
  const fs::path path = artifact / Manifest::file_name;
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    fail("{} is not an artifact: {}; `ingot compile` makes one", artifact.string(),
         fs::exists(artifact, ignored) ? "it has no manifest.json" : "there is no such folder");
  }
  Manifest first = read_from(path);
  if (first.family.empty()) {
    if (!max_variant.empty() && max_variant != first.target.name)
      fail("{} has no variant {}, but only: {}", artifact.string(), in_quotes(max_variant),
           first.target.name);
    return first;
  }
  size_t chosen =
      in_context(artifact.string(), [&] { return choose_variant(first.family, max_variant); });
  while (std::ranges::count(first.variants, first.family[chosen].variant) == 0) --chosen;
  if (chosen == 0) return first;
  first.target.variant = first.family[chosen].variant;
  return read_from(artifact / first.own_file());
}

}  // namespace ingot
