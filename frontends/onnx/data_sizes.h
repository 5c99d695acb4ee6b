#pragma once

#include "frontends/onnx/shape_folding.h"

namespace ingot {

/// Makes sizes of the integers that decide shapes. Those that depend on data are read during a run.
class DataSizes {
 public:
  explicit DataSizes(ShapeFolding& folding) : folding_(folding) {}

  /// One element of a list: its formula, if it has one.
  std::optional<Dim> known(Value list, int64_t position);
  /// If it has none, a run fails unless it lies in the range.
  Dim size(Value list, int64_t position = 0, Range range = {});

  /// What was read in a branch or a loop is not known after it.
  size_t read_count() const { return read_.size(); }
  void forget_since(size_t count) { read_.resize(count); }

 private:
  struct Element {
    Value list;
    int64_t position = 0;

    bool operator==(const Element&) const = default;
  };

  static Element source_of(Element element);
  friend Value source_element(Value list, int64_t position);

  ShapeFolding& folding_;
  std::vector<std::pair<Element, Dim>> read_;
};

/// As a scalar.
Value element_of(Value list, int64_t position);
/// The same, taken from the value that was joined into the list, about which more may be known.
Value source_element(Value list, int64_t position);

}  // namespace ingot
