#pragma once

#include "artifact/manifest.h"
#include "artifact/weights/weight_file.h"

namespace ingot {

inline std::string recipes_file(const std::string& name) { return name + ".recipes.json"; }
inline std::string sources_file(const std::string& name) { return name + ".sources.safetensors"; }

/// Writes the two files by which an artifact takes other weights. Returns a hash of them that
/// depends on no value that can be replaced.
std::string store_recipes(const WeightFile& file, const Graph& graph, const std::string& name,
                          const fs::path& folder);

/// Those files of a replaceable artifact.
class StoredRecipes {
 public:
  StoredRecipes(fs::path artifact, const Manifest& manifest);

  /// The hashes of `Graph::file_parts`.
  std::set<std::string> structure() const;
  /// Whether a weight that is fixed had these values.
  bool has_fixed(const std::string& name, const Tensor& value) const;

  /// Writes the files that depend on these weights again, into another folder. Returns their names.
  std::set<std::string> rewrite(const NamedTensors& weights, const fs::path& folder) const;

 private:
  template <class Action>
  auto reading(Action action) const;

  fs::path artifact_;
  const Manifest& manifest_;
  std::shared_ptr<const struct RecipesFile> file_;
};

}  // namespace ingot
