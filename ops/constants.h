// A graph's constants as recipes.
#pragma once

#include "ops/recipe.h"

namespace ingot {

/// A constant that is large, or made of weights that can be replaced.
struct Derived {
  static constexpr std::string_view name = "derived";
  static constexpr bool is_constant = true;

  Recipe recipe;

  static Validity validate(Operands in) { return takes_operands(in, 0); }
  Type infer(Operands /*in*/) const { return recipe.type(); }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors /*in*/) const { return recipe.evaluate(); }
};

/// Of a value that `is_constant`.
Recipe recipe_of(Value constant);

/// What a node of static shape makes of constant operands. Nothing if recipes lack its op.
std::optional<Recipe> apply_to_recipes(Value node, const std::vector<Recipe>& operands);

bool is_replaceable(const Recipe& recipe, const Graph& graph);

/// Small ones, and all that may be indices, are evaluated at once, unless they can be replaced.
Value add_constant(Graph& graph, const Recipe& recipe);

/// The elements of a short formula of small constants, even of weights that can be replaced.
/// Whoever lets code depend on them calls `fix_weights_behind`.
std::optional<Tensor> peek(Value value, int64_t most_elements = 1);
std::optional<double> peek_number(Value value);

/// The names of the replaceable weights that a value is computed from.
std::set<std::string> weights_behind(Value value);
void fix_weights_behind(Value value);

}  // namespace ingot
