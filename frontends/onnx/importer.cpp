#include "frontends/onnx/importer.h"

#include "frontends/model.h"
#include "frontends/onnx/implied_ranges.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/source.h"
#include "frontends/onnx/structure.h"
#include "frontends/onnx/tensors.h"

namespace ingot {
namespace {

bool has_name(const onnx::TensorShapeProto::Dimension& size) {
  // Some converters write these for every size that they do not know, equal or not.
  static const std::set<std::string> placeholders{"", "?", "-1", "None"};
  return !placeholders.contains(size.dim_param());
}

/// What one import finds out for the next, whose shapes then come out simpler.
struct Findings {
  DimRanges dims;
  std::set<std::string> split_dims;
  PinnedInputs pinned{};
  int narrowed_imports = 0;
};

class Importer {
 public:
  Importer(OnnxSource& source, Findings& findings)
      : source_(source), findings_(findings), ranges_(findings.dims) {
    for (const onnx::ValueInfoProto& input : source_.graph().input()) {
      for (const auto& size : input.type().tensor_type().shape().dim())
        dim_names_.insert(size.dim_param());
    }
  }

  /// Gives nothing if it has added to the findings.
  std::optional<Graph> run() && {
    try {
      std::optional<Graph> graph = build();
      if (ranges_.narrowings() == 0) return graph;
    } catch (const Error&) {
      if (ranges_.narrowings() == 0) throw;
    }
    ++findings_.narrowed_imports;
    return std::nullopt;
  }

 private:
  std::optional<Graph> build() {
    for (const onnx::ValueInfoProto& input : source_.graph().input()) {
      if (source_.is_initializer(input.name()))
        graph_.add_constant_input(input.name());
      else
        add_input(input);
    }
    for (const onnx::NodeProto* node : source_.nodes()) {
      const size_t old_checks = graph_.checks().size();
      in_context(fmt::format("node {} ({})", in_quotes(name_of(*node)), node->op_type()),
                 [&] { add_node(*node); });
      if (narrow_dims(std::span(graph_.checks()).subspan(old_checks))) return std::nullopt;
    }
    for (std::set<std::string> seen;
         const onnx::ValueInfoProto& output : source_.graph().output()) {
      if (seen.insert(output.name()).second) add_output(output);
    }
    graph_.set_origins({});
    graph_.erase_unused();
    add_file_parts(graph_, source_);
    return std::move(graph_);
  }

  /// Whether it is time to start over. Most models narrow once and early, but a chain of crops does
  /// so in every layer, so each import goes on for longer than the last.
  bool narrow_dims(std::span<const ShapeCheck> checks) {
    constexpr int most_imports = 8;
    if (findings_.narrowed_imports == most_imports || !findings_.pinned.is_solved()) return false;
    for (const ShapeCheck& check : checks) ranges_.narrow_by(check);
    return ranges_.narrowings() >= 1 << (3 * findings_.narrowed_imports);
  }

  void solve_pinned_inputs(const onnx::ValueInfoProto& output, const Shape& shape) {
    const auto& declared = output.type().tensor_type().shape().dim();
    for (int axis = 0; declared.size() == std::ssize(shape) && axis < declared.size(); ++axis) {
      if (declared[axis].dim_value() > 0)
        findings_.pinned.solve(shape[axis], declared[axis].dim_value());
    }
  }

  Dim dynamic_size(const onnx::TensorShapeProto::Dimension& size, const std::string& input,
                   size_t axis) {
    if (!has_name(size)) return ranges_.dim(graph_, new_dim_name(input, axis));
    const std::string& name = size.dim_param();
    if (!findings_.split_dims.contains(name)) return ranges_.dim(graph_, name);
    const std::string own = name + split_dim_suffix(input, axis);
    if (const auto shared = findings_.dims.find(name); shared != findings_.dims.end())
      findings_.dims.emplace(own, shared->second);
    return ranges_.dim(graph_, own);
  }

  std::string new_dim_name(const std::string& input, size_t axis) {
    std::string name = fmt::format("{}_{}", input, axis);
    while (!dim_names_.insert(name).second) name += '_';
    return name;
  }

  Type declared_type(const onnx::ValueInfoProto& input) {
    if (!input.type().has_tensor_type()) fail("only tensors are supported, not sequences or maps");
    const onnx::TypeProto::Tensor& tensor = input.type().tensor_type();
    if (!tensor.has_shape()) fail("its rank is not known; export the model with a shape for it");
    Type type{onnx_dtype(tensor.elem_type()), {}};
    for (const auto& size : tensor.shape().dim()) {
      if (size.has_dim_value() && size.dim_value() >= 0) {
        type.shape.emplace_back(size.dim_value());
      } else {
        type.shape.push_back(dynamic_size(size, input.name(), type.shape.size()));
      }
    }
    return type;
  }

  void add_input(const onnx::ValueInfoProto& input) {
    const Type type =
        in_context("input " + in_quotes(input.name()), [&] { return declared_type(input); });
    values_[input.name()] = folding_.fold(findings_.pinned.stand_in(
        input.name(), graph_.input(input.name(), type.shape, type.dtype)));
  }

  void add_node(const onnx::NodeProto& proto) {
    graph_.set_origins({name_of(proto)});
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : proto.input())
      inputs.push_back(name.empty() ? std::nullopt : std::optional(find_value(name)));
    OnnxNode node(proto, std::move(inputs),
                  {graph_, folding_, findings_.pinned, source_.opset_of(proto), source_.path()});
    const std::vector<Value> results = onnx_operators().at(proto.op_type())(node).values;
    node.check_all_was_read();
    for (int i = 0; i < proto.output_size(); ++i) {
      if (proto.output(i).empty()) continue;
      if (i >= std::ssize(results))
        fail("output {} ({}) is not supported", i, in_quotes(proto.output(i)));
      values_[proto.output(i)] = folding_.fold(results[i]);
    }
  }

  void add_output(const onnx::ValueInfoProto& output) {
    const Value value = find_value(output.name());
    // Declared shapes are not compared: tools that edit graphs leave them stale.
    in_context("output " + in_quotes(output.name()), [&] {
      const int declared = output.type().tensor_type().elem_type();
      if (declared != onnx::TensorProto::UNDEFINED && onnx_dtype(declared) != value.dtype())
        fail("it is declared as {}, but computed as {}", onnx_dtype(declared), value.type());
    });
    solve_pinned_inputs(output, value.shape());
    graph_.output(output.name(), value);
  }

  Value find_value(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    return values_[name] = graph_.weight(name, source_.initializer(name));
  }

  OnnxSource& source_;
  Findings& findings_;
  ImpliedRanges ranges_;
  std::set<std::string> dim_names_;

  Graph graph_;
  Folding folding_;
  std::unordered_map<std::string, Value> values_;
};

Graph import_until_settled(OnnxSource& source, Findings& findings) {
  while (true) {
    if (std::optional<Graph> graph = Importer(source, findings).run()) return *std::move(graph);
  }
}

bool can_pin_inputs(OnnxSource& source, Findings& findings) {
  if (findings.pinned.empty()) return false;
  try {
    import_until_settled(source, findings);
  } catch (const Error&) {
    return false;  // The first error says more than one about unknowns.
  }
  return findings.pinned.is_solved();
}

}  // namespace

Graph import_onnx(const fs::path& path, const DimRanges& dims,
                  const std::set<std::string>& split_dims, const std::vector<std::string>& keep) {
  OnnxSource source(path, keep);
  Findings findings{dims, split_dims};
  try {
    return import_until_settled(source, findings);
  } catch (const Error&) {
    if (!can_pin_inputs(source, findings)) throw;
  }
  return import_until_settled(source, findings);
}

}  // namespace ingot
