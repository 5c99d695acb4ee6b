// Recipes as JSON. docs/weights.md describes the format.
#pragma once

#include "artifact/json.h"

namespace ingot {

/// Lists the steps of recipes, each once and after its operands.
class RecipeWriter {
 public:
  /// Gives the JSON that tells where a source is found.
  using DescribeSource = std::function<Json(const Recipe::Source&)>;

  explicit RecipeWriter(DescribeSource describe) : describe_source_(std::move(describe)) {}

  /// The number of the recipe's last step. The recipe must outlive the writer.
  size_t add(const Recipe& recipe);
  const Json& steps() const { return steps_; }

 private:
  DescribeSource describe_source_;
  Json steps_ = Json::array();
  std::map<const void*, size_t> numbers_;
};

/// Builds only the steps that are asked for, since their sources must be read.
class RecipeReader {
 public:
  using FindSource = std::function<Recipe(const Json& step)>;

  RecipeReader(const Json& steps, FindSource find) : steps_(steps), find_source_(std::move(find)) {}

  Recipe at(size_t number);

 private:
  const Json& steps_;
  FindSource find_source_;
  std::map<size_t, Recipe> built_;
};

}  // namespace ingot
