#pragma once

#include <functional>
#include <variant>

#include "ops/reduce.h"
#include "ops/weight_rounding.h"

namespace ingot {

/// How a constant is made from others, some of which are named weights. It is evaluated a block at
/// a time, so no weight is ever held in two forms; and it can be stored, and evaluated again on
/// other weights.
class Recipe {
 public:
  // The kinds of steps. They are a stored format, so the meaning of one never changes.
  struct Source {
    Tensor value;
    std::string name;  ///< Empty unless the value can be replaced.
  };
  /// The operand's elements at `offset + sum(index[axis] * strides[axis])`.
  struct View {
    Extents strides;
    int64_t offset;
  };
  struct Join {
    int axis;
  };
  /// Over operands of the result's shape.
  struct Map {
    ScalarProgram program;
  };
  /// [batch, m, k] x [batch, k, n].
  struct Multiply {};
  /// Over each row of a matrix.
  struct Fold {
    Reduce::Kind kind;
  };
  /// Gathers along the middle of three axes, by a list of indices.
  struct Pick {};
  /// Refuses an f32 whose size is not below `limit`, and makes a zero of one below `least`.
  struct Bound {
    float least, limit;
  };
  /// The bytes of a vector, as elements of another type.
  struct Reinterpret {};
  /// Of each row of an f32 matrix.
  struct Scale {
    CodeFormat format;
  };
  /// f32 weights by scales of the same shape.
  struct Round {
    CodeFormat format;
  };
  /// Between the rows of a u8 matrix and their fields of some bits, the low ones first. The shapes
  /// say which way it goes, and how wide a field is.
  struct Regroup {};
  using Step = std::variant<Source, View, Join, Map, Multiply, Fold, Pick, Bound, Reinterpret,
                            Scale, Round, Regroup>;

  Recipe(const Tensor& value, std::string name = {});  // NOLINT(*-explicit-*)
  /// Throws unless the step makes that of these operands.
  Recipe(Step step, DType dtype, Extents shape, std::vector<Recipe> operands);

  const Step& step() const { return self_->step; }
  const std::vector<Recipe>& operands() const { return self_->operands; }
  DType dtype() const { return self_->dtype; }
  const Extents& shape() const { return self_->shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  int64_t size() const { return element_count(shape()); }
  Type type() const { return {dtype(), to_shape(shape())}; }
  /// The same for all copies of one recipe.
  const void* identity() const { return self_.get(); }
  /// Those of its sources.
  std::set<std::string> names() const;
  /// Whether it leaves room for all that a backend may add.
  bool is_short() const;

  Recipe viewed(const Extents& shape, Extents strides, int64_t offset = 0) const;
  Recipe reshaped(const Extents& shape) const;
  Recipe transposed(const Axes& order) const;
  Recipe broadcast_to(const Extents& shape) const;
  /// With zeros after its elements, up to that size along the axis.
  Recipe padded(int axis, int64_t size) const;
  Recipe cast(DType dtype) const;
  Recipe picked(int axis, const Recipe& indices) const;
  /// Nothing unless all its f32 elements are below the limit. A `Bound` keeps replacements to it.
  std::optional<Recipe> bounded(Bound bound) const;

  /// Bytes with fields of 2, 4 or 8 bits along the last axis as a byte for each, and back.
  Recipe unpacked(int bits) const;
  Recipe packed(int bits) const;

  static Recipe join(const std::vector<Recipe>& parts, int axis);
  /// The operands broadcast to the shape.
  static Recipe map(const ScalarProgram& program, std::vector<Recipe> operands,
                    const Extents& shape);
  /// One function of operands of one type, which broadcast to the first.
  static Recipe call(Fn fn, const std::vector<Recipe>& operands);
  static Recipe multiply(const Recipe& a, const Recipe& b, DType dtype);

  /// Gives the elements in order, about a megabyte at a time.
  void for_each_block(const std::function<void(const Tensor&)>& visit) const;
  Tensor evaluate() const;

  /// Without a last step that only changes the shape.
  const Recipe& unreshaped() const;
  /// Whether both list the same elements, in whatever shape. False may also mean "could not tell".
  bool has_elements_of(const Recipe& other) const;
  /// Equal if they do.
  size_t hash() const { return unreshaped().self_->hash; }

 private:
  struct Node {
    Step step;
    DType dtype;
    Extents shape;
    std::vector<Recipe> operands;
    size_t hash = 0;
    int64_t depth = 1, tree_size = 1;
  };

  /// All that tells the last step from others, bar a source's elements.
  std::string description() const;

  std::shared_ptr<const Node> self_;
};

}  // namespace ingot
