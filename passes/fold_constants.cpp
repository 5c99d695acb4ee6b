#include <unordered_map>

#include "ops/constants.h"
#include "ops/dequantize.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// A result may outgrow the constants behind it by this many elements. Beyond that, as with a
/// broadcast, computing it on each run costs less than storing and reading it.
constexpr int64_t most_growth = 4096;

class Folder {
 public:
  std::optional<Value> fold(Value node) {
    Graph& graph = node.graph();
    if (node.is_constant()) return evaluated_if_now_fixed(node);
    if (node.as<Dequantize>() || node.op().reads_sizes() || !is_static(node.shape()))
      return std::nullopt;
    std::vector<Recipe> operands;
    int64_t stored = 0, largest = element_count(node.shape()).value();
    for (const Value operand : node.operands()) {
      if (operand.is_constant()) {
        stored += operands.emplace_back(recipe_of(operand)).size();
        continue;
      }
      const auto grown = grown_.find(operand.id());
      if (grown == grown_.end()) return std::nullopt;
      operands.push_back(grown->second.recipe);
      stored += grown->second.stored;
      largest = std::max(largest, grown->second.largest);
    }

    const bool is_worth_it = largest <= stored + most_growth;
    const bool has_room =
        operands.size() <= most_parts && std::ranges::all_of(operands, &Recipe::is_short);
    const std::optional<Recipe> recipe = has_room ? apply_to_recipes(node, operands) : std::nullopt;
    if (recipe && !is_worth_it) grown_.emplace(node.id(), Grown{*recipe, stored, largest});
    if (!is_worth_it) return std::nullopt;
    if (recipe && recipe->is_short()) return add_constant(graph, *recipe);

    std::vector<Tensor> values;
    for (const Recipe& operand : operands) {
      if (is_replaceable(operand, graph)) return std::nullopt;
      values.push_back(operand.evaluate());
    }
    return graph.constant(node.op().evaluate({values, {}}).cast(node.dtype()));
  }

 private:
  static constexpr size_t most_parts = 2048;

  /// A node that is too large to store, though what it leads to may not be: a LoRA's product.
  struct Grown {
    Recipe recipe;
    int64_t stored, largest;
  };

  static std::optional<Value> evaluated_if_now_fixed(Value constant) {
    const auto* op = constant.as<Derived>();
    if (!op || op->recipe.size() != 1 || is_replaceable(op->recipe, constant.graph()))
      return std::nullopt;
    return add_constant(constant.graph(), op->recipe);
  }

  std::unordered_map<int, Grown> grown_;
};

}  // namespace

void fold_constants(Graph& graph) {
  Folder folder;
  rewrite_once(graph, [&](Value node) { return folder.fold(node); });
}

}  // namespace ingot
