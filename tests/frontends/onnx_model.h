#pragma once

#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include <sstream>
#include <variant>

#include "frontends/model.h"
#include "ops/ops.h"
#include "tests/support/tensors.h"

namespace ingot {

/// Builds an ONNX model whose output is `y`. Lists of names are separated by spaces, and `-` is
/// one that is left out.
class OnnxModel {
 public:
  using Attributes =
      std::map<std::string, std::variant<int, float, std::string, Extents, onnx::GraphProto>>;

  explicit OnnxModel(int opset = 18) {
    proto_.add_opset_import()->set_version(opset);
    graph().add_output()->set_name("y");
  }

  onnx::ModelProto& proto() { return proto_; }
  onnx::GraphProto& graph() { return *proto_.mutable_graph(); }

  /// A size is a number, a name, or "?" for one with neither.
  OnnxModel& input(const std::string& name, const std::string& shape,
                   int type = onnx::TensorProto::FLOAT) {
    onnx::ValueInfoProto& info = *graph().add_input();
    info.set_name(name);
    onnx::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    onnx::TensorShapeProto& sizes = *tensor.mutable_shape();
    for (const std::string& word : words(shape)) {
      auto& size = *sizes.add_dim();
      if (std::isdigit(word[0]) != 0) size.set_dim_value(std::stoll(word));
      if (std::isalpha(word[0]) != 0) size.set_dim_param(word);
    }
    return *this;
  }

  /// An initializer in protobuf's text format.
  OnnxModel& weight(const std::string& name, const std::string& fields) {
    onnx::TensorProto& tensor = *graph().add_initializer();
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &tensor));
    tensor.set_name(name);
    return *this;
  }
  OnnxModel& list(const std::string& name, const Extents& values) {
    return weight(name, fmt::format("data_type: 7 dims: {} int64_data: {}", values.size(), values));
  }
  OnnxModel& scalar(const std::string& name, int64_t value) {
    return weight(name, fmt::format("data_type: 7 int64_data: {}", value));
  }

  OnnxModel& real(const std::string& name, double value) {
    return weight(name, fmt::format("data_type: 1 float_data: {}", value));
  }

  OnnxModel& node(const std::string& type, const std::string& inputs, const std::string& outputs,
                  const Attributes& attributes = {}) {
    onnx::NodeProto& node = *graph().add_node();
    node.set_op_type(type);
    for (const std::string& name : words(inputs)) node.add_input(name == "-" ? "" : name);
    for (const std::string& name : words(outputs)) node.add_output(name == "-" ? "" : name);
    for (const auto& [name, value] : attributes) {
      onnx::AttributeProto& attribute = *node.add_attribute();
      attribute.set_name(name);
      std::visit([&](const auto& held) { set(attribute, held); }, value);
    }
    return *this;
  }

  /// As a branch or the body of a loop, whose inputs take their types from the node.
  onnx::GraphProto body(const std::string& inputs, const std::string& outputs) const {
    onnx::GraphProto body = proto_.graph();
    body.clear_output();
    for (const std::string& name : words(inputs)) body.add_input()->set_name(name);
    for (const std::string& name : words(outputs)) body.add_output()->set_name(name);
    return body;
  }

  void save(const fs::path& path) const { write_file(path, proto_.SerializeAsString()); }

  Graph load(const DimRanges& dims = {}) const {
    const TemporaryFolder folder;
    save(folder.path() / "model.onnx");
    return load_model(folder.path() / "model.onnx", dims);
  }

  Tensor run(const NamedTensors& inputs, const DimRanges& dims = {}) const {
    return evaluate_reference(load(dims), inputs).at("y");
  }

 private:
  using Attribute = onnx::AttributeProto;

  static std::vector<std::string> words(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  static void set(Attribute& attribute, int value) {
    attribute.set_type(Attribute::INT);
    attribute.set_i(value);
  }
  static void set(Attribute& attribute, float value) {
    attribute.set_type(Attribute::FLOAT);
    attribute.set_f(value);
  }
  static void set(Attribute& attribute, const std::string& value) {
    attribute.set_type(Attribute::STRING);
    attribute.set_s(value);
  }
  static void set(Attribute& attribute, const Extents& values) {
    attribute.set_type(Attribute::INTS);
    attribute.mutable_ints()->Add(values.begin(), values.end());
  }

  static void set(Attribute& attribute, const onnx::GraphProto& body) {
    attribute.set_type(Attribute::GRAPH);
    *attribute.mutable_g() = body;
  }

  onnx::ModelProto proto_;
};

inline std::vector<std::string_view> op_names(const Graph& graph) {
  std::vector<std::string_view> names;
  for (const Value node : graph.nodes()) names.push_back(node.op().name());
  return names;
}

inline constexpr int int64 = onnx::TensorProto::INT64, float16 = onnx::TensorProto::FLOAT16,
                     boolean = onnx::TensorProto::BOOL;

}  // namespace ingot
