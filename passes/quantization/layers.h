// The layers that gain by narrow weights.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ops/recipe.h"

namespace ingot {

struct Layer {
  enum class Kind : uint8_t { product, convolution, table };

  Value node;
  Kind kind;  ///< A convolution stays one here, also where it has become a product.
  /// As a matrix with a row for each output, or for each entry of a table.
  Recipe rows;
  /// Other layers read the same weights, and those of them are stored once.
  bool is_shared = false, is_tied_table = false;

  int weight_operand() const { return kind == Kind::table ? 0 : 1; }
  Value weights() const { return node.operand(weight_operand()); }
  bool has_transposed_weights() const;
  const std::string& name() const { return node.origins().front(); }
  /// What its statistics are of: its input, and for a convolution what that is a view of.
  Value source() const;
};

/// Throws if a name in `exempt` is that of none.
std::vector<Layer> find_layers(const Graph& graph, const std::set<std::string>& convolutions,
                               const std::vector<std::string>& exempt);

}  // namespace ingot
