#include "ops/recipe.h"

#include <cmath>

#include "graph/tensor_hash.h"
#include "ops/recipe_rules.h"

namespace ingot {
namespace {

// Evaluation is recursive, and may visit a step once for each way that leads to it.
constexpr int64_t short_depth = 256, short_tree_size = 4096;

/// With 0 for the axes that take no step.
Extents without_unit_axes(Extents strides, const Extents& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

}  // namespace

Recipe::Recipe(const Tensor& value, std::string name)
    : Recipe(Source{value, std::move(name)}, value.dtype(), value.shape(), {}) {}

Recipe::Recipe(Step step, DType dtype, Extents shape, std::vector<Recipe> operands) {
  const auto node =
      std::make_shared<Node>(Node{std::move(step), dtype, std::move(shape), std::move(operands)});
  self_ = node;
  if (size() < 0 || !is_well_formed(*this)) fail("a step of a recipe does not fit its operands");
  const auto* source = std::get_if<Source>(&node->step);
  node->hash = std::hash<std::string>()(description());
  if (source && source->name.empty()) node->hash ^= sample_hash(source->value);
  for (const Recipe& operand : node->operands) {
    node->hash = node->hash * 31 + operand.hash();
    node->depth = std::max(node->depth, operand.self_->depth + 1);
    node->tree_size += operand.self_->tree_size;
  }
  if (node->depth > 2 * short_depth || node->tree_size > short_tree_size * short_tree_size)
    fail("a recipe is too long");
}

std::set<std::string> Recipe::names() const {
  std::set<std::string> all;
  if (const auto* source = std::get_if<Source>(&step()); source && !source->name.empty())
    all.insert(source->name);
  for (const Recipe& operand : operands()) all.merge(operand.names());
  return all;
}

bool Recipe::is_short() const {
  return self_->depth <= short_depth && self_->tree_size <= short_tree_size;
}

const Recipe& Recipe::unreshaped() const {
  const auto* view = std::get_if<View>(&step());
  const bool only_reshapes =
      view && view->offset == 0 && size() == operands()[0].size() &&
      view->strides == without_unit_axes(row_major_strides(shape()), shape());
  return only_reshapes ? operands()[0] : *this;
}

Recipe Recipe::viewed(const Extents& shape, Extents strides, int64_t offset) const {
  const Recipe view(View{without_unit_axes(std::move(strides), shape), offset}, dtype(), shape,
                    {unreshaped()});
  return view.unreshaped().shape() == shape ? view.unreshaped() : view;
}

Recipe Recipe::reshaped(const Extents& shape) const {
  expect(element_count(shape) == size(), "a shape of as many elements");
  return viewed(shape, row_major_strides(shape));
}

Recipe Recipe::transposed(const Axes& order) const {
  const Extents own_strides = row_major_strides(shape());
  Extents sizes, strides;
  for (const int axis : order) {
    sizes.push_back(shape()[axis]);
    strides.push_back(own_strides[axis]);
  }
  return viewed(sizes, strides);
}

Recipe Recipe::broadcast_to(const Extents& shape) const {
  Extents strides = without_unit_axes(row_major_strides(this->shape()), this->shape());
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return viewed(shape, strides);
}

Recipe Recipe::padded(int axis, int64_t size) const {
  Extents margin = shape();
  margin[axis] = size - margin[axis];
  if (margin[axis] == 0) return *this;
  return join({*this, Recipe(Tensor(dtype(), {})).broadcast_to(margin)}, axis);
}

Recipe Recipe::cast(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  ScalarBuilder builder;
  return map(builder.finish(builder.cast(builder.input(this->dtype()), dtype)), {*this}, shape());
}

Recipe Recipe::picked(int axis, const Recipe& indices) const {
  Extents outer(shape().begin(), shape().begin() + axis);
  const Extents inner(shape().begin() + axis + 1, shape().end());
  const Recipe rows(Pick{}, dtype(), {element_count(outer), indices.size(), element_count(inner)},
                    {reshaped({element_count(outer), shape()[axis], element_count(inner)}),
                     indices.reshaped({indices.size()})});
  outer.insert(outer.end(), indices.shape().begin(), indices.shape().end());
  outer.insert(outer.end(), inner.begin(), inner.end());
  return rows.reshaped(outer);
}

std::optional<Recipe> Recipe::bounded(Bound bound) const {
  bool holds = true;
  for_each_block([&](const Tensor& block) {
    holds &= std::ranges::all_of(block.values<float>(),
                                 [&](float x) { return std::abs(x) < bound.limit; });
  });
  if (!holds) return std::nullopt;
  return names().empty() && bound.least == 0 ? *this : Recipe(bound, dtype(), shape(), {*this});
}

Recipe Recipe::unpacked(int bits) const {
  Extents wide = shape();
  wide.back() *= 8 / bits;
  return Recipe(Regroup{}, DType::u8, {size(), 8 / bits}, {reshaped({size(), 1})}).reshaped(wide);
}

Recipe Recipe::packed(int bits) const {
  Extents narrow = shape();
  narrow.back() /= 8 / bits;
  const int64_t bytes = element_count(narrow);
  return Recipe(Regroup{}, DType::u8, {bytes, 1}, {reshaped({bytes, 8 / bits})}).reshaped(narrow);
}

Recipe Recipe::join(const std::vector<Recipe>& parts, int axis) {
  Extents shape = parts.front().shape();
  for (const Recipe& part : std::span(parts).subspan(1)) shape[axis] += part.shape()[axis];
  return {Join{axis}, parts.front().dtype(), shape, parts};
}

Recipe Recipe::map(const ScalarProgram& program, std::vector<Recipe> operands,
                   const Extents& shape) {
  for (Recipe& operand : operands) operand = operand.broadcast_to(shape);
  return {Map{program}, program.result_type(), shape, std::move(operands)};
}

Recipe Recipe::call(Fn fn, const std::vector<Recipe>& operands) {
  ScalarBuilder builder;
  std::vector<Register> inputs;
  inputs.reserve(operands.size());
  for (const Recipe& operand : operands) inputs.push_back(builder.input(operand.dtype()));
  return map(builder.finish(builder.call(fn, inputs)), operands, operands.front().shape());
}

Recipe Recipe::multiply(const Recipe& a, const Recipe& b, DType dtype) {
  return {Multiply{}, dtype, {a.shape()[0], a.shape()[1], b.shape()[2]}, {a, b}};
}

std::string Recipe::description() const {
  if (const auto* source = std::get_if<Source>(&step()))
    return fmt::format("{} {} {}", dtype(), size(), source->name);
  std::string text = fmt::format("#{} {}", step().index(), type());
  if (const auto* view = std::get_if<View>(&step()))
    text += fmt::format("{} {}", view->strides, view->offset);
  if (const auto* join = std::get_if<Join>(&step())) text += std::to_string(join->axis);
  if (const auto* map = std::get_if<Map>(&step())) text += to_string(map->program);
  if (const auto* fold = std::get_if<Fold>(&step())) text += to_string(fold->kind);
  if (const auto* scale = std::get_if<Scale>(&step())) text += to_string(scale->format);
  if (const auto* round = std::get_if<Round>(&step())) text += to_string(round->format);
  if (const auto* bound = std::get_if<Bound>(&step()))
    text += fmt::format("{} {}", bound->least, bound->limit);
  return text;
}

bool Recipe::has_elements_of(const Recipe& other) const {
  const Recipe &a = unreshaped(), &b = other.unreshaped();
  if (a.self_ == b.self_) return true;
  if (a.hash() != b.hash() || a.description() != b.description()) return false;
  if (const auto* source = std::get_if<Source>(&a.step()))
    return !source->name.empty() ||
           source->value.reshaped(b.shape()) == std::get<Source>(b.step()).value;
  return std::ranges::equal(a.operands(), b.operands(), &Recipe::has_elements_of);
}

}  // namespace ingot
