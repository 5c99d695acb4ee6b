#pragma once

#include <optional>
#include <unordered_map>

#include "frontends/onnx/size_arithmetic.h"

namespace ingot {

/// Works out what is known of a value before the model runs. It reads the ops that an import has
/// added, so no ONNX operator needs a second implementation for shapes.
class ShapeFolding {
 public:
  /// A constant, or a list of sizes, in place of a small value that does not depend on data.
  /// Any other value is returned as it is.
  Value fold(Value value);

  /// The elements of a small integer or boolean value, if they follow from the shapes alone.
  /// The weights behind them are then fixed.
  std::optional<Shape> sizes(Value value);
  /// The same for floats too, but it fixes nothing.
  std::optional<Fractions> fractions(Value value);

 private:
  /// How many elements it takes to compute a value from constants; nothing if too many, or never.
  std::optional<int64_t> constant_cost(Value value);
  Tensor evaluate_constant(Value value) const;
  std::optional<Fractions> derive_fractions(Value value);

  std::unordered_map<int, std::optional<int64_t>> costs_;
  std::unordered_map<int, Tensor> evaluated_;
  std::unordered_map<int, std::optional<Fractions>> fractions_;
};

/// The inputs whose elements the value is computed from.
std::vector<Value> inputs_behind(Value value);

/// A 1-D value that holds the sizes.
Value sizes_value(Graph& graph, const Shape& sizes, DType dtype = DType::i64);

}  // namespace ingot
