#pragma once

#include "frontends/onnx/implied_ranges.h"
#include "frontends/onnx/scopes.h"
#include "frontends/onnx/source.h"

namespace ingot {

/// Gives the sizes of a model's inputs their dimensions.
class InputDims {
 public:
  InputDims(const OnnxSource& source, DimRanges& dims, const std::set<std::string>& split_dims);

  Type declared_type(Graph& graph, const onnx::ValueInfoProto& input);
  ImpliedRanges& ranges() { return ranges_; }

  /// An input that only a branch reads has dimensions of its own, so that any size will do where
  /// that branch is not taken. This ties them to their namesakes inside a branch that reads it.
  Scopes::Bindings tied_inputs(const Graph& graph, const onnx::GraphProto& branch) const;

 private:
  Dim dynamic_size(Graph& graph, const std::string& name, const std::string& input, size_t axis);

  const OnnxSource& source_;
  DimRanges& dims_;
  const std::set<std::string>& split_dims_;
  ImpliedRanges ranges_{dims_};
  std::set<std::string> always_read_, only_in_branches_;
  std::set<std::string> all_names_, claimed_names_;
};

}  // namespace ingot
