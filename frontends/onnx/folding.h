#pragma once

#include "frontends/onnx/data_sizes.h"
#include "frontends/onnx/index_folding.h"
#include "frontends/onnx/packed_types.h"

namespace ingot {

/// All that the importer knows of values before the model runs.
struct Folding {
  ShapeFolding shapes;
  Ramps ramps{shapes};
  DataSizes data{shapes};
  std::map<int, const PackedType*> packed{};  ///< The types in the file, by the ids of values.

  /// The shortest known way to a value that was just imported.
  Value fold(Value value) {
    value = shapes.fold(value);
    const bool is_known = !is_float(value.dtype()) && shapes.fractions(value);
    return is_known ? value : fold_indices(ramps, value);
  }
};

}  // namespace ingot
