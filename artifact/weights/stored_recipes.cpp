#include "artifact/weights/stored_recipes.h"

#include "artifact/weights/recipe_json.h"
#include "frontends/json_reading.h"
#include "frontends/safetensors.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

constexpr int recipes_version = 1;

std::string hash_of(const Tensor& tensor) { return content_hash(tensor.raw()); }

std::set<std::string> structure_of(const Graph& graph) {
  std::set<std::string> hashes;
  for (const auto& [label, hash] : graph.file_parts()) hashes.insert(hash);
  return hashes;
}

}  // namespace

struct RecipesFile {
  Json json;
};

std::string store_recipes(const WeightFile& file, const Graph& graph, const std::string& name,
                          const fs::path& folder) {
  const auto open_names = [&](const Recipe& recipe) {
    std::set<std::string> names = recipe.names();
    std::erase_if(names, [&](const std::string& one) { return graph.weights().at(one).is_fixed; });
    return names;
  };
  // A weight that is only ever packed alone need not be kept: it is either given, or not needed.
  std::set<std::string> shared;
  for (const auto& [offset, recipe] : file.packed) {
    if (std::set<std::string> names = open_names(recipe); names.size() > 1) shared.merge(names);
  }
  NamedTensors kept;
  Json kept_json = Json::object(), fixed = Json::object(), packed = Json::array();
  RecipeWriter writer([&](const Recipe::Source& source) -> Json {
    const bool is_open = !source.name.empty() && !graph.weights().at(source.name).is_fixed;
    if (is_open && !shared.contains(source.name)) return {{"name", source.name}};
    const std::string key =
        is_open ? content_hash(source.name)
                : content_hash(to_string(source.value.type()) + hash_of(source.value));
    kept.emplace(key, source.value);
    kept_json[key] = is_open ? source.name : "";
    return {{"name", kept_json[key]}, {"kept", key}};
  });
  std::string constants;  // They lie in the same file, and belong to the code.
  for (const auto& [offset, recipe] : file.packed) {
    if (const std::set<std::string> names = open_names(recipe); !names.empty()) {
      packed.push_back({{"offset", offset}, {"step", writer.add(recipe)}, {"names", names}});
    } else {
      constants += fmt::format(" {} ", offset);
      recipe.for_each_block([&](const Tensor& block) { constants += hash_of(block); });
    }
  }
  for (const auto& [label, weight] : graph.weights()) {
    if (Json::parse(json_text(label)) != label)
      fail("the name of the weight {} is not UTF-8, so no file could replace it", in_quotes(label));
    if (weight.is_fixed) fixed[label] = hash_of(weight.value);
  }
  const std::string text = Json{{"format", "ingot recipes"},
                                {"format_version", recipes_version},
                                {"structure", structure_of(graph)},
                                {"constants", content_hash(constants)},
                                {"file_bytes", file.bytes},
                                {"fixed", fixed},
                                {"kept", kept_json},
                                {"packed", packed},
                                {"steps", writer.steps()}}
                               .dump() +
                           '\n';
  write_file(folder / recipes_file(name), text);
  write_safetensors(folder / sources_file(name), kept);
  return content_hash(text);
}

template <class Action>
auto StoredRecipes::reading(Action action) const try {
  return action();
} catch (const Json::exception& error) {
  fail("{} is damaged: {}", (artifact_ / recipes_file(manifest_.name)).string(),
       printable(error.what()));
}

StoredRecipes::StoredRecipes(fs::path artifact, const Manifest& manifest)
    : artifact_(std::move(artifact)), manifest_(manifest) {
  const fs::path path = artifact_ / recipes_file(manifest.name);
  reading([&] {
    file_ = std::make_shared<RecipesFile>(RecipesFile{parse_json<Json>(read_file(path))});
    if (const int version = file_->json.at("format_version"); version != recipes_version)
      fail("{} has format version {}, but this ingot reads version {}; use a newer ingot",
           path.string(), version, recipes_version);
  });
}

std::set<std::string> StoredRecipes::structure() const {
  return reading([&] { return file_->json.at("structure").get<std::set<std::string>>(); });
}

bool StoredRecipes::has_fixed(const std::string& name, const Tensor& value) const {
  return reading([&] { return file_->json.at("fixed").at(name) == hash_of(value); });
}

std::set<std::string> StoredRecipes::rewrite(const NamedTensors& weights,
                                             const fs::path& folder) const {
  const Json& json = file_->json;
  const SafetensorsFile old_sources(artifact_ / sources_file(manifest_.name));
  const fs::path old_weights = artifact_ / manifest_.weights_file;
  WeightFile file;
  NamedTensors kept;
  reading([&] {
    for (const auto& [key, name] : json.at("kept").items()) {
      const auto given = weights.find(name);
      kept.emplace(key, given != weights.end() ? given->second : old_sources.read(key));
    }
    RecipeReader reader(json.at("steps"), [&](const Json& step) {
      const NamedTensors& place = step.contains("kept") ? kept : weights;
      const auto found = place.find(step.at(step.contains("kept") ? "kept" : "name"));
      if (found == place.end()) fail("the recipes are damaged: they lack {}", step.dump());
      return Recipe(found->second, step.at("name"));
    });
    for (const Json& packed : json.at("packed")) {
      if (std::ranges::any_of(packed.at("names"),
                              [&](const Json& name) { return weights.contains(name); }))
        file.packed.emplace(packed.at("offset"), reader.at(packed.at("step")));
    }
    file.bytes = json.at("file_bytes");
  });
  file.write(folder / manifest_.weights_file, old_weights);
  write_safetensors(folder / sources_file(manifest_.name), kept);
  return {manifest_.weights_file, sources_file(manifest_.name)};
}

}  // namespace ingot
