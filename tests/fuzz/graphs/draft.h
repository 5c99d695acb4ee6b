#pragma once

#include "frontends/yaml/node.h"
#include "tests/fuzz/graphs/specimen.h"
#include "tests/support/fills.h"

namespace ingot::fuzz {

/// A value of a draft, with its name.
struct Ref : Value {
  std::string name;
};

/// A value, a number or a dimension, as a node's `inputs` spell it.
struct Operand {
  // NOLINTBEGIN(*-explicit-*)
  Operand(const Ref& value) : text(value.name) {}
  Operand(double number) : text(fmt::to_string(number)) {}
  Operand(std::string dimension) : text(std::move(dimension)) {}
  // NOLINTEND(*-explicit-*)

  std::string text;
};

/// A specimen that grows, with the dice for it. A step that ingot refuses, that fails in one of the
/// rounds or that makes too large a tensor throws Error, and the draft stays valid.
class Draft {
 public:
  using Test = std::function<bool(Value)>;

  explicit Draft(uint32_t seed);

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T any_of(const std::vector<T>& items) {
    return items.at(between(0, std::ssize(items) - 1));
  }
  template <class T>
  T any_of(std::initializer_list<T> items) {
    return any_of(std::vector(items));
  }
  /// Half of the time it is counted from the end.
  int64_t axis(int rank);
  Axes permutation(int rank);

  /// Sizes lie around the multiples of vector lengths and tiles.
  int64_t static_size(int64_t most);
  /// Static or dynamic.
  Dim size(int64_t most);
  Shape shape(int rank);
  /// Another dimension with the same sizes, or with 1 for some, so that only a run can tell.
  Dim twin(const Dim& dim, bool may_be_one);
  Range sizes_of(const Dim& dim) const;
  DType float_type() const { return float_type_; }

  Ref input(const Shape& shape, DType dtype, const test::Fill& fill = {});
  Ref weight(const Shape& shape, DType dtype, const test::Fill& fill = {});
  /// An input or, if the shape is static, more often a weight.
  Ref source(const Shape& shape, DType dtype, const test::Fill& fill = {});
  /// One of the inputs and nodes that pass the test, most likely the newest.
  std::optional<Ref> find(const Test& test);
  /// Such a one with floats and a rank in the range, or a new input.
  Ref floats(int least_rank = 0, int most_rank = 5);
  /// Likewise, of any type.
  Ref anything(int least_rank = 0, int most_rank = 5);

  Ref add(const std::string& op, const std::vector<Operand>& operands,
          const std::string& options = "");

  /// Its outputs are the nodes that nothing reads, and some other values.
  Specimen finish() &&;

 private:
  static constexpr int round_count = 3;

  Dim new_dim(const Extents& sizes);
  /// Only the move that made such a value reads it.
  bool depends_on_data(const Shape& shape) const;
  void require_small(const Shape& shape) const;
  test::Fill usual_fill(DType dtype, bool is_input);
  Ref define(char kind, Value value);
  std::string next_name(char kind) const { return fmt::format("{}{}", kind, scope_.values.size()); }

  std::mt19937 random_;
  DType float_type_;
  int64_t most_elements_;
  std::vector<Sizes> sizes_{round_count};
  Specimen specimen_;
  Graph graph_;
  YamlScope scope_;
  std::vector<Ref> values_;
};

}  // namespace ingot::fuzz
