#include "frontends/onnx/importer.h"

#include <spdlog/spdlog.h>

#include <ranges>

#include "frontends/onnx/input_dims.h"
#include "frontends/onnx/model_file.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/source.h"
#include "frontends/onnx/structure.h"
#include "frontends/onnx/subgraphs.h"
#include "frontends/onnx/tensors.h"

namespace ingot {
namespace {

/// What one import finds out for the next, whose shapes then come out simpler.
struct Findings {
  DimRanges dims;
  std::set<std::string> split_dims;
  PinnedInputs pinned{};
  FlowFindings flow{};
  int narrowed_imports = 0;
};

class Importer final : Scopes {
 public:
  Importer(OnnxSource& source, Findings& findings)
      : source_(source), findings_(findings), dims_(source, findings.dims, findings.split_dims) {}

  /// Gives nothing if it has added to the findings.
  std::optional<Graph> run() && {
    try {
      std::optional<Graph> graph = build();
      if (dims_.ranges().narrowings() == 0) return graph;
    } catch (const StartOver&) {
      return std::nullopt;
    } catch (const Error&) {
      if (dims_.ranges().narrowings() == 0) throw;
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
      add_node(*node);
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
    for (const ShapeCheck& check : checks) dims_.ranges().narrow_by(check);
    return dims_.ranges().narrowings() >= 1 << (3 * findings_.narrowed_imports);
  }

  void solve_pinned_inputs(const onnx::ValueInfoProto& output, const Shape& shape) {
    const auto& declared = output.type().tensor_type().shape().dim();
    for (int axis = 0; declared.size() == std::ssize(shape) && axis < declared.size(); ++axis) {
      if (declared[axis].dim_value() > 0)
        findings_.pinned.solve(shape[axis], declared[axis].dim_value());
    }
  }

  void add_input(const onnx::ValueInfoProto& input) {
    const Type type = in_context("input " + in_quotes(input.name()),
                                 [&] { return dims_.declared_type(graph_, input); });
    scopes_.back()[input.name()] = folding_.fold(findings_.pinned.stand_in(
        input.name(), graph_.input(input.name(), type.shape, type.dtype)));
  }

  void add_node(const onnx::NodeProto& proto) {
    source_.check_supported(proto);
    in_context(fmt::format("node {} ({})", in_quotes(name_of(proto)), proto.op_type()), [&] {
      const onnx::NodeProto* outer = std::exchange(current_, &proto);
      graph_.set_origins({name_of(proto)});
      std::vector<std::optional<OnnxValue>> inputs;
      for (const std::string& name : proto.input()) {
        inputs.push_back(name.empty() ? std::nullopt : std::optional(find(name)));
        if (const auto packed = source_.packed().find(name); packed != source_.packed().end())
          folding_.packed[as_tensor(inputs.back().value()).id()] = packed->second;
      }
      OnnxNode node(
          proto, std::move(inputs),
          {graph_, folding_, findings_.pinned, *this, source_.opset_of(proto), source_.path()});
      std::vector<OnnxValue> results = onnx_operators().at(operator_of(proto))(node).values;
      node.check_all_was_read();
      for (int i = 0; i < proto.output_size(); ++i) {
        if (proto.output(i).empty()) continue;
        if (i >= std::ssize(results))
          fail("output {} ({}) is not supported", i, in_quotes(proto.output(i)));
        if (auto* tensor = std::get_if<Value>(&results[i])) *tensor = folding_.fold(*tensor);
        scopes_.back()[proto.output(i)] = results[i];
      }
      current_ = outer;
    });
  }

  void add_output(const onnx::ValueInfoProto& output) {
    const Value value = in_context("output " + in_quotes(output.name()),
                                   [&] { return as_tensor(find(output.name())); });
    // Declared shapes are not compared: tools that edit graphs leave them stale.
    in_context("output " + in_quotes(output.name()), [&] {
      const int declared = output.type().tensor_type().elem_type();
      if (declared != onnx::TensorProto::UNDEFINED && onnx_dtype(declared) != value.dtype())
        fail("it is declared as {}, but computed as {}", onnx_dtype(declared), value.type());
    });
    solve_pinned_inputs(output, value.shape());
    graph_.output(output.name(), value);
  }

  OnnxValue find(const std::string& name) override {
    for (const Bindings& scope : std::views::reverse(scopes_)) {
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
    }
    return scopes_.front()[name] = graph_.weight(name, source_.initializer(name));
  }

  Value weight(const void* message, const std::string& name, const Tensor& value) override {
    if (const auto known = weights_.find(message); known != weights_.end()) return known->second;
    std::string own = name;
    for (int number = 2; graph_.weights().contains(own) || source_.is_initializer(own); ++number)
      own = fmt::format("{}#{}", name, number);
    return weights_[message] = graph_.weight(own, value);
  }

  std::vector<OnnxValue> import(const onnx::GraphProto& body, const std::vector<OnnxValue>& inputs,
                                Bindings outer) override {
    if (body.input_size() != std::ssize(inputs))
      fail("its graph has {} inputs, but is given {}", body.input_size(), inputs.size());
    const std::vector<const onnx::NodeProto*> nodes =
        needed_nodes_in_order(body, captured_names(body));
    if (imported_nodes_ += nodes.size() + 1; imported_nodes_ > max_onnx_nodes)
      fail("the model's loops unroll to more than {} nodes", max_onnx_nodes);
    if (scopes_.size() == 1) outer.merge(dims_.tied_inputs(graph_, body));
    std::set<std::string> read;
    for (const onnx::ValueInfoProto& output : body.output()) read.insert(output.name());
    for (const onnx::NodeProto* node : nodes) {
      read.insert(node->input().begin(), node->input().end());
      std::ranges::copy(captured_names(*node), std::inserter(read, read.end()));
    }
    for (const onnx::TensorProto& tensor : body.initializer()) {
      if (!read.contains(tensor.name())) continue;
      outer[tensor.name()] =
          weight(&tensor, tensor.name(), in_context("initializer " + in_quotes(tensor.name()), [&] {
            return read_onnx_tensor(tensor, source_.path());
          }));
    }
    for (int i = 0; i < body.input_size(); ++i) outer[body.input(i).name()] = inputs[i];

    const size_t sizes_read = folding_.data.read_count();
    scopes_.push_back(std::move(outer));
    for (const onnx::NodeProto* node : nodes) add_node(*node);
    std::vector<OnnxValue> outputs;
    for (const onnx::ValueInfoProto& output : body.output()) outputs.push_back(find(output.name()));
    scopes_.pop_back();
    folding_.data.forget_since(sizes_read);
    graph_.set_origins({name_of(*current_)});
    return outputs;
  }

  void fix_size(const Dim& size, const Dim& value) override {
    const std::optional<std::string> name = size.symbol_name();
    if (!name || !graph_.dims().contains(*name) || !value.is_static() ||
        value.value() < size.range().min || value.value() > size.range().max)
      return;
    findings_.dims[*name] = {value.value(), value.value()};
    throw StartOver();
  }

  FlowFindings& findings() override { return findings_.flow; }

  OnnxSource& source_;
  Findings& findings_;
  InputDims dims_;

  Graph graph_;
  Folding folding_;
  std::vector<Bindings> scopes_{1};
  std::map<const void*, Value> weights_;
  const onnx::NodeProto* current_ = nullptr;
  size_t imported_nodes_ = 0;
};

/// Where the branch of an If was a guess and the import failed, the other gets its turn.
bool try_another_branch(FlowFindings& flow) {
  for (auto& [node, assumption] : flow.assumed) {
    if (!std::exchange(assumption.is_guess, false)) continue;
    assumption.condition = !assumption.condition;
    return true;
  }
  return false;
}

Graph import_until_settled(OnnxSource& source, Findings& findings) {
  while (true) {
    try {
      if (std::optional<Graph> graph = Importer(source, findings).run()) return *std::move(graph);
    } catch (const Error&) {
      if (!try_another_branch(findings.flow)) throw;
    }
  }
}

bool can_pin_inputs(OnnxSource& source, Findings& findings) {
  if (findings.pinned.empty()) return false;
  findings.pinned.stop_finding();
  try {
    import_until_settled(source, findings);
  } catch (const Error&) {
    return false;  // Some operator cannot do with unknowns.
  }
  return findings.pinned.is_solved();
}

}  // namespace

Graph import_onnx(const fs::path& path, const DimRanges& dims,
                  const std::set<std::string>& split_dims, const std::vector<std::string>& keep) {
  OnnxSource source(path, keep);
  Findings findings{dims, split_dims};
  Graph graph = import_until_settled(source, findings);
  // Shapes that are known before a run serve more callers.
  if (can_pin_inputs(source, findings)) graph = import_until_settled(source, findings);
  for (const auto& [node, assumption] : findings.flow.assumed) {
    spdlog::warn("node {} (If) is compiled for sizes that make its condition {}: {}",
                 in_quotes(name_of(*node)), assumption.condition, assumption.why);
  }
  return graph;
}

}  // namespace ingot
