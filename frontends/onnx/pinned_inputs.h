#pragma once

#include <map>

#include "frontends/onnx/shape_folding.h"

namespace ingot {

/// Small integer inputs that decide shapes, and whose values follow from the shapes that the file
/// declares for its outputs. One import finds them, a second carries unknowns in their place to the
/// outputs, and a third takes them as constants, which each run checks.
class PinnedInputs {
 public:
  /// Notes the inputs that `value` is computed from.
  void note_sources_of(Value value);
  bool empty() const { return inputs_.empty(); }
  /// Ends the first import, which may have started over several times.
  void stop_finding() { is_finding_ = false; }
  bool is_solved() const;

  /// What the nodes read in place of an input: itself, unknowns, or a constant.
  Value stand_in(const std::string& name, Value input) const;
  /// If `size` takes the `declared` value for just one value of one unknown, keeps that.
  void solve(const Dim& size, int64_t declared);

 private:
  std::map<std::string, Shape> inputs_;
  bool is_finding_ = true;
};

}  // namespace ingot
