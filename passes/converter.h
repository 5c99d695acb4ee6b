#pragma once

#include <map>

#include "graph/op.h"

namespace ingot {

/// Converts values as close to where they are made as it can, so that the cast fuses into a
/// producer or folds into a weight, and the data moves in its new type.
class Converter {
 public:
  Value convert(Value x, DType dtype);
  /// Casts, and remembers that `x` is the better source of its own type.
  Value cast_back(Value x, DType dtype);

 private:
  Value build(Value x, DType dtype);

  std::map<std::pair<int, DType>, Value> converted_;
};

/// The 16-bit floats that a cast widens to this value, through any views.
std::optional<DType> narrow_type_behind(Value x);

}  // namespace ingot
