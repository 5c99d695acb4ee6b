// ONNX Runtime GenAI's operators. Equal keys give even weights, so the answers are means.
#include "tests/frontends/onnx_model.h"

namespace ingot {
namespace {

constexpr int int32 = onnx::TensorProto::INT32;

OnnxModel with_contrib(OnnxModel model) {
  model.graph().mutable_node(0)->set_domain("com.microsoft");
  onnx::OperatorSetIdProto& opset = *model.proto().add_opset_import();
  opset.set_domain("com.microsoft");
  opset.set_version(1);
  return model;
}

/// Two sequences with 1 and 3 old values, in a buffer of `room`, get the values 10 and 20.
NamedTensors grouped_attention(OnnxModel::Attributes attributes, const Tensor& past_values) {
  attributes.insert({{"num_heads", 2}, {"kv_num_heads", 1}});
  OnnxModel model = with_contrib(OnnxModel()
                                     .input("q", "2 1 2")
                                     .input("k", "2 1 1")
                                     .input("v", "2 1 1")
                                     .input("keys", "2 1 room 1")
                                     .input("values", "2 1 room 1")
                                     .input("lengths", "2", int32)
                                     .weight("total", "data_type: 6 int32_data: 4")
                                     .node("GroupQueryAttention", "q k v keys values lengths total",
                                           "y next_keys next_values", attributes));
  model.graph().add_output()->set_name("next_values");
  return evaluate_reference(model.load(), {{"q", counting({2, 1, 2})},
                                           {"k", Tensor(DType::f32, {2, 1, 1})},
                                           {"v", floats({2, 1, 1}, {10, 20})},
                                           {"keys", Tensor(DType::f32, past_values.shape())},
                                           {"values", past_values},
                                           {"lengths", integers({2}, {1, 3}).cast(DType::i32)}});
}

TEST(OnnxGroupQueryAttention, EachSequenceHasItsOwnLength) {
  const Tensor past = floats({2, 1, 3, 1}, {2, 99, 99, 2, 4, 6});
  const auto means = [](float first, float second) {
    return IsNear(floats({2, 1, 2}, {first, first, second, second}), 1e-6);
  };
  EXPECT_THAT(grouped_attention({}, past).at("y"), means(6, 8));
  EXPECT_THAT(grouped_attention({{"local_window_size", 2}}, past).at("y"), means(6, 13));
  EXPECT_THAT(grouped_attention({{"smooth_softmax", 1}}, past).at("y"), means(4, 6.4));

  const NamedTensors in_place =
      grouped_attention({}, floats({2, 1, 5, 1}, {2, 9, 9, 9, 9, 2, 4, 6, 9, 9}));
  EXPECT_THAT(in_place.at("y"), means(6, 8));
  EXPECT_EQ(in_place.at("next_values"), floats({2, 1, 5, 1}, {2, 10, 9, 9, 9, 2, 4, 6, 20, 9}));
}

TEST(OnnxRotaryEmbedding, OfOnnxRuntimeTakesPositionsBeforeItsTables) {
  const auto turned = [](int interleaved) {
    return with_contrib(
               OnnxModel()
                   .input("x", "1 1 4")
                   .list("first", {1})
                   .weight("cos", "data_type: 1 dims: [2, 2] float_data: [1, 1, 0, 1]")
                   .weight("sin", "data_type: 1 dims: [2, 2] float_data: [0, 0, 1, 0]")
                   .node("RotaryEmbedding", "x first cos sin", "y", {{"interleaved", interleaved}}))
        .run({{"x", floats({1, 1, 4}, {1, 2, 3, 4})}});
  };
  EXPECT_EQ(turned(0), floats({1, 1, 4}, {-3, 2, 1, 4}));
  EXPECT_EQ(turned(1), floats({1, 1, 4}, {-2, 1, 3, 4}));
}

}  // namespace
}  // namespace ingot
