#include "passes/quantization/layers.h"

#include <algorithm>
#include <map>

#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "ops/slice.h"
#include "passes/quantization/narrowing.h"
#include "passes/roundable_products.h"

namespace ingot {
namespace {

// Below these, scales and padding take what the codes save, and rounding the input what they gain.
constexpr int64_t least_elements = 4096, least_terms = 32, least_outputs = 8, least_channels = 8;
constexpr int64_t least_table_elements = 1 << 16, least_table_width = 16;

/// Whether the rows are factors of other values, as those of rotary positions are.
bool scales_other_values(Value rows) {
  return std::ranges::any_of(rows.users(), [&](Value user) {
    if (is_view(user) || user.as<Concat>()) return scales_other_values(user);
    const auto* op = user.as<Elementwise>();
    return op && op->program.is_call(Fn::mul) &&
           std::ranges::none_of(user.operands(), &Value::is_constant);
  });
}

std::optional<Layer::Kind> kind_of(Value node, const std::set<int>& roundable,
                                   const std::set<std::string>& convolutions) {
  if (const auto* op = node.as<Gather>()) {
    const Value table = node.operand(0);
    const bool is_embedding = op->axis == 0 && table.is_constant() && table.rank() == 2 &&
                              table.size(1).value() >= least_table_width &&
                              element_count(table.shape()).value() >= least_table_elements &&
                              !scales_other_values(node);
    return is_embedding ? std::optional(Layer::Kind::table) : std::nullopt;
  }
  if (!roundable.contains(node.id()) || !node.operand(1).is_constant()) return std::nullopt;
  if (const auto* op = node.as<Conv>()) {
    const bool is_wide = node.operand(1).size(-1).value() >= least_channels &&
                         node.size(-1).value() >= least_outputs * op->groups;
    return is_wide ? std::optional(Layer::Kind::convolution) : std::nullopt;
  }
  const std::optional<Layout> layout = general_layout(node);
  if (!layout || a_is_column_major(*layout) || node.operand(1).rank() != 2) return std::nullopt;
  const bool was_convolution = std::ranges::any_of(
      node.origins(), [&](const std::string& name) { return convolutions.contains(name); });
  return was_convolution ? Layer::Kind::convolution : Layer::Kind::product;
}

/// Nothing if they are too few, or not all finite.
std::optional<Recipe> rows_of(const Layer& layer) {
  Recipe rows = recipe_of(layer.weights());
  if (computed_type(rows.dtype()) != DType::f32 || size_of(rows.dtype()) == 1 ||
      rows.size() < least_elements)
    return std::nullopt;
  if (layer.has_transposed_weights()) rows = rows.transposed({1, 0});
  const int64_t count = rows.shape().front(), width = rows.size() / count;
  if (layer.kind != Layer::Kind::table && (count < least_outputs || width < least_terms))
    return std::nullopt;
  return rows.reshaped({count, width}).cast(DType::f32).bounded({0, 1e30F});
}

void drop_exempt(std::vector<Layer>& layers, const std::vector<std::string>& exempt) {
  std::vector<std::string_view> names;
  for (const Layer& layer : layers)
    std::ranges::copy(layer.node.origins(), std::back_inserter(names));
  for (const std::string& name : exempt) {
    if (std::ranges::count(names, name) == 0)
      fail("{} is no layer that would be quantised; `ingot verify` names those", in_quotes(name));
  }
  std::erase_if(layers, [&](const Layer& layer) {
    return std::ranges::find_first_of(layer.node.origins(), exempt) != layer.node.origins().end();
  });
}

}  // namespace

bool Layer::has_transposed_weights() const {
  const std::optional<Layout> layout = general_layout(node);
  return layout && !b_is_column_major(*layout);
}

Value Layer::source() const {
  Value x = node.operand(0);
  // What a slice leaves out may have another range.
  while (kind == Kind::convolution && is_view(x) && !x.as<Slice>()) x = x.operand(0);
  return x;
}

std::set<std::string> convolution_names(const Graph& graph) {
  std::set<std::string> names;
  for (const Value node : graph.nodes()) {
    if (node.as<Conv>()) names.insert(node.origins().begin(), node.origins().end());
  }
  return names;
}

std::vector<Layer> find_layers(const Graph& graph, const std::set<std::string>& convolutions,
                               const std::vector<std::string>& exempt) {
  const std::set<int> roundable = roundable_products(graph);
  std::vector<Layer> layers;
  for (const Value node : graph.nodes()) {
    const std::optional<Layer::Kind> kind = kind_of(node, roundable, convolutions);
    if (!kind) continue;
    Layer layer{node, *kind, Tensor()};
    if (const std::optional<Recipe> rows = rows_of(layer)) {
      layer.rows = *rows;
      layers.push_back(layer);
    }
  }
  drop_exempt(layers, exempt);
  std::map<int, std::vector<Layer::Kind>> readers;
  for (const Layer& layer : layers) readers[layer.weights().id()].push_back(layer.kind);
  for (Layer& layer : layers) {
    const std::vector<Layer::Kind>& kinds = readers[layer.weights().id()];
    const auto tables = std::ranges::count(kinds, Layer::Kind::table);
    layer.is_shared = kinds.size() > 1;
    layer.is_tied_table = tables > 0 && tables < std::ssize(kinds);
  }
  return layers;
}

}  // namespace ingot
