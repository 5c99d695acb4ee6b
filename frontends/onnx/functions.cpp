#include "frontends/onnx/functions.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "frontends/onnx/later_fields.h"
#include "frontends/onnx/model_file.h"
#include "frontends/onnx/node_order.h"
#include "graph/error.h"

namespace ingot {
namespace {

/// A few nested functions can spell more nodes than memory holds.
constexpr size_t most_nesting = 64, most_inlined_bytes = 1U << 31;

template <class Message>
ModelFunctions::Key key_of(const Message& message, const std::string& name) {
  return {is_standard_domain(message.domain()) ? "" : message.domain(), name, overload_of(message)};
}

using AttributeValues = std::map<std::string, onnx::AttributeProto>;

AttributeValues attributes_of_call(const onnx::NodeProto& call,
                                   const onnx::FunctionProto& function) {
  AttributeValues values;
  for (const onnx::AttributeProto& attribute : attribute_defaults(function))
    values[attribute.name()] = attribute;
  for (const onnx::AttributeProto& attribute : call.attribute()) {
    if (!values.contains(attribute.name()) &&
        std::ranges::count(function.attribute(), attribute.name()) == 0)
      fail("the function has no attribute {}", in_quotes(attribute.name()));
    values[attribute.name()] = attribute;
  }
  return values;
}

/// A reference to an attribute that has no value leaves the node to its own default.
void resolve_references(onnx::NodeProto& node, const AttributeValues& values) {
  google::protobuf::RepeatedPtrField<onnx::AttributeProto> written;
  written.Swap(node.mutable_attribute());
  for (onnx::AttributeProto& attribute : written) {
    if (attribute.ref_attr_name().empty()) {
      *node.add_attribute() = std::move(attribute);
    } else if (const auto value = values.find(attribute.ref_attr_name()); value != values.end()) {
      (*node.add_attribute() = value->second).set_name(attribute.name());
    }
  }
}

using Rename = std::function<std::string(const std::string&)>;

/// Makes a copy of a function's node, with its subgraphs, part of one call.
void instantiate(onnx::NodeProto& node, const Rename& rename, const AttributeValues& attributes) {
  for (std::string& name : *node.mutable_input()) name = rename(name);
  for (std::string& name : *node.mutable_output()) name = rename(name);
  const auto enter = [&](onnx::GraphProto& graph) {
    for (auto& input : *graph.mutable_input()) input.set_name(rename(input.name()));
    for (auto& output : *graph.mutable_output()) output.set_name(rename(output.name()));
    for (auto& tensor : *graph.mutable_initializer()) tensor.set_name(rename(tensor.name()));
    for (onnx::NodeProto& inner : *graph.mutable_node()) instantiate(inner, rename, attributes);
  };
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
    if (attribute.has_g()) enter(*attribute.mutable_g());
    for (onnx::GraphProto& graph : *attribute.mutable_graphs()) enter(graph);
  }
  resolve_references(node, attributes);
}

class Inliner {
 public:
  Inliner(onnx::GraphProto& graph, const ModelFunctions& functions)
      : graph_(&graph), functions_(functions) {}

  NodeOpsets run() && {
    inline_into(*graph_, std::nullopt);
    return std::move(opsets_);
  }

 private:
  void inline_into(onnx::GraphProto& graph, std::optional<int64_t> opset) {
    onnx::GraphProto* const outer = std::exchange(graph_, &graph);
    for (const auto& input : graph.input()) names_.insert(input.name());
    for (const auto& output : graph.output()) names_.insert(output.name());
    for (const auto& tensor : graph.initializer()) names_.insert(tensor.name());
    for (const onnx::NodeProto& node : graph.node()) {
      names_.insert(node.input().begin(), node.input().end());
      names_.insert(node.output().begin(), node.output().end());
    }
    google::protobuf::RepeatedPtrField<onnx::NodeProto> written;
    written.Swap(graph.mutable_node());
    for (onnx::NodeProto& node : written) add(std::move(node), opset);
    graph_ = outer;
  }

  void add(onnx::NodeProto node, std::optional<int64_t> opset) {
    const onnx::FunctionProto* called = functions_.called_by(node);
    if (!called) {
      onnx::NodeProto& added = *graph_->add_node() = std::move(node);
      if (opset) opsets_[&added] = *opset;
      for (onnx::AttributeProto& attribute : *added.mutable_attribute()) {
        if (attribute.has_g()) inline_into(*attribute.mutable_g(), opset);
      }
      return;
    }
    const onnx::FunctionProto& function = *called;
    if (std::ranges::count(stack_, &function) > 0)
      fail("function {} calls itself; recursion is not supported", in_quotes(function.name()));
    if (stack_.size() == most_nesting) fail("functions nest more than {} deep", most_nesting);
    stack_.push_back(&function);
    const std::optional<int64_t> own_opset = standard_opset(function.opset_import());
    add_body(node, function, own_opset ? own_opset : opset);
    stack_.pop_back();
  }

  void add_body(const onnx::NodeProto& call, const onnx::FunctionProto& function,
                std::optional<int64_t> opset) {
    const std::string caller = name_of(call);
    const AttributeValues attributes =
        in_context(fmt::format("node {} ({})", in_quotes(caller), printable(call.op_type())), [&] {
          if (call.input_size() > function.input_size() ||
              call.output_size() > function.output_size()) {
            fail("the function has only {} inputs and {} outputs", function.input_size(),
                 function.output_size());
          }
          return attributes_of_call(call, function);
        });
    std::unordered_map<std::string, std::string> renamed{{"", ""}};
    for (int i = 0; i < function.input_size(); ++i)
      renamed.emplace(function.input(i), i < call.input_size() ? call.input(i) : "");
    const auto rename = [&](const std::string& local) {
      const auto [entry, is_new] = renamed.try_emplace(local);
      if (is_new) entry->second = unused_name(fmt::format("{}/{}", caller, local));
      return entry->second;
    };

    for (onnx::NodeProto node : function.node()) {
      node.set_name(fmt::format("{}/{}", caller, name_of(node)));
      instantiate(node, rename, attributes);
      count(node);
      add(std::move(node), opset);
    }
    // A function may return one of its inputs, or one value twice.
    for (int i = 0; i < call.output_size(); ++i) {
      onnx::NodeProto& copy = *graph_->add_node();
      copy.set_op_type("Identity");
      copy.set_name(caller);
      copy.add_input(rename(function.output(i)));
      copy.add_output(call.output(i));
      count(copy);
      if (opset) opsets_[&copy] = *opset;
    }
  }

  std::string unused_name(const std::string& wanted) {
    std::string name = wanted;
    while (!names_.insert(name).second) name = fmt::format("{}_{}", wanted, ++last_suffix_);
    return name;
  }

  void count(const onnx::NodeProto& node) {
    bytes_ += node.ByteSizeLong();
    if (++nodes_ > max_onnx_nodes || bytes_ > most_inlined_bytes)
      fail("the model's functions expand to more than {} nodes or 2 GiB", max_onnx_nodes);
  }

  onnx::GraphProto* graph_;  // The one that takes the nodes.
  const ModelFunctions& functions_;
  std::vector<const onnx::FunctionProto*> stack_;
  std::unordered_set<std::string> names_;
  NodeOpsets opsets_;
  size_t nodes_ = 0, bytes_ = 0, last_suffix_ = 0;
};

}  // namespace

bool is_standard_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::optional<int64_t> standard_opset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  std::optional<int64_t> highest;
  for (const onnx::OperatorSetIdProto& import : imports) {
    if (is_standard_domain(import.domain()))
      highest = std::max(highest, std::optional(import.version()));
  }
  return highest;
}

ModelFunctions::ModelFunctions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& function : model.functions()) {
    if (!by_key_.emplace(key_of(function, function.name()), &function).second)
      fail("function {} is defined twice", in_quotes(function.name()));
  }
}

const onnx::FunctionProto* ModelFunctions::called_by(const onnx::NodeProto& node) const {
  const auto found = by_key_.find(key_of(node, node.op_type()));
  return found == by_key_.end() ? nullptr : found->second;
}

NodeOpsets inline_functions(onnx::ModelProto& model) {
  if (model.functions().empty()) return {};
  return Inliner(*model.mutable_graph(), ModelFunctions(model)).run();
}

}  // namespace ingot
