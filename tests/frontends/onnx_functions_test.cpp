// A model's own functions.
#include <google/protobuf/unknown_field_set.h>

#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

class OnnxFunctions : public testing::Test {
 protected:
  /// `fields` is in protobuf's text format.
  onnx::FunctionProto& define(const std::string& name, const std::string& fields) {
    onnx::FunctionProto& function = *model.proto().add_functions();
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &function));
    function.set_name(name);
    function.set_domain("own");
    return function;
  }

  onnx::NodeProto& call(const std::string& name, const std::string& inputs,
                        const std::string& outputs, const OnnxModel::Attributes& attributes = {}) {
    onnx::NodeProto& node =
        *model.node(name, inputs, outputs, attributes).graph().mutable_node()->rbegin();
    node.set_domain("own");
    return node;
  }

  /// The fields of a function from `a` to `b` that is one node.
  static std::string one_node(const std::string& type, const std::string& more = "") {
    return fmt::format("input: 'a' output: 'b' node {{op_type: '{}' input: 'a' output: 'b' {}}}",
                       type, more);
  }

  Tensor run() const { return model.run({{"x", floats({1, 2}, {-8, 2})}}); }

  OnnxModel model = OnnxModel().input("x", "1 2");
};

TEST_F(OnnxFunctions, AttributesPassThroughNestedCallsOrTakeDefaults) {
  const std::string slope = "attribute {name: 'alpha' ref_attr_name: 'slope' type: FLOAT}";
  onnx::AttributeProto usual;
  usual.set_name("slope");
  usual.set_type(onnx::AttributeProto::FLOAT);
  usual.set_f(0.5);
  define("Leak", one_node("LeakyRelu", slope))
      .mutable_unknown_fields()
      ->AddLengthDelimited(11, usual.SerializeAsString());
  define("Outer", "attribute: 'k' " + one_node("Leak",
                                               "domain: 'own' attribute {name: 'slope' "
                                               "ref_attr_name: 'k' type: FLOAT}"));
  call("Outer", "x", "a", {{"k", 0.25F}});
  call("Outer", "a", "y");
  EXPECT_EQ(run(), floats({1, 2}, {-1, 2}));
  call("Outer", "x", "z", {{"j", 1}});
  EXPECT_REFUSED(run(), "node 'z' (Outer): the function has no attribute 'j'");
}

TEST_F(OnnxFunctions, AnOverloadIsAnotherFunction) {
  define("F", one_node("Abs"));
  define("F", one_node("Neg")).mutable_unknown_fields()->AddLengthDelimited(13, "minus");
  call("F", "x", "a");
  call("F", "a", "y").mutable_unknown_fields()->AddLengthDelimited(8, "minus");
  EXPECT_EQ(run(), floats({1, 2}, {-8, -2}));
}

TEST_F(OnnxFunctions, InputsMayBeLeftOutAndReturned) {
  define("F",
         "input: ['a', 'low', 'high'] output: ['a', 'x'] "
         "node {op_type: 'Clip' input: ['a', 'low', 'high'] output: 'x'}");
  model.real("one", 1).real("same/x", 10);
  call("F", "x - one", "same clipped");
  model.node("Sum", "same clipped same/x", "y");
  EXPECT_EQ(run(), floats({1, 2}, {-6, 13}));
}

TEST_F(OnnxFunctions, HaveTheirOwnOpset) {
  define("F", "opset_import {version: 11} " +
                  one_node("ReduceSum", "attribute {name: 'axes' type: INTS ints: 1}"));
  call("F", "x", "y");
  model.proto().clear_opset_import();
  EXPECT_EQ(run(), floats({1, 1}, {-6}));
}

TEST_F(OnnxFunctions, SeeNothingOfTheGraph) {
  define("F", one_node("Add", "input: 'x'"));
  call("F", "x", "y");
  EXPECT_REFUSED(run(), "node 'y/b' (Add) reads 'y/x'");
}

TEST_F(OnnxFunctions, MustNotRecurse) {
  define("F", one_node("G", "domain: 'own'"));
  define("G", one_node("F", "domain: 'own'"));
  call("F", "x", "y");
  EXPECT_REFUSED(run(), "function 'F' calls itself");
}

TEST_F(OnnxFunctions, ARefusalLooksIntoBranches) {
  define("F", one_node("Det"));
  model.node("Unique", "x", "outer").node("If", "x", "y");
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "name: 'then_branch' type: GRAPH g {output {name: 'c'} "
      "node {op_type: 'F' domain: 'own' input: 'outer' output: 'b'} "
      "node {op_type: 'Loop' output: 'c' attribute {name: 'body' type: GRAPH g {"
      "node {op_type: 'ImageDecoder' input: 'b' output: 'd'}}}}}",
      model.graph().mutable_node(1)->add_attribute()));
  for (const char* type : {"Det (1 node", "ImageDecoder (1 node, 'd')", "Unique (1"})
    EXPECT_REFUSED(run(), type);
}

TEST_F(OnnxFunctions, ABranchReadsItsFunctionsOwnValues) {
  define("F",
         "input: 'a' output: 'b' node {op_type: 'Unique' input: 'a' output: 't'} "
         "node {op_type: 'If' input: 'a' output: 'b' attribute {name: 'then_branch' type: GRAPH "
         "g {output {name: 'c'} node {op_type: 'Det' input: 't' output: 'c'}}}}");
  call("F", "x", "y");
  for (const char* type : {"Det (1 node", "Unique (1 node"}) EXPECT_REFUSED(run(), type);
}

TEST_F(OnnxFunctions, UnknownOnesAreRefusedByName) {
  call("F", "x", "y");
  EXPECT_REFUSED(run(), "not supported: own.F");
}

}  // namespace
}  // namespace ingot
