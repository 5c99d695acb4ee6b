// What ONNX's own node tests leave out: dynamic shapes, older opsets and failures.
#include <cmath>

#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

using testing::ElementsAre;

TEST(OnnxOperators, FollowTheOpset) {
  const NamedTensors zeros{{"x", Tensor(DType::f32, {1, 2, 2})}};
  const auto model = [](int opset) { return OnnxModel(opset).input("x", "1 2 2"); };
  EXPECT_EQ(model(12).node("Softmax", "x", "y").run(zeros).to_vector<float>()[0], 0.25);
  EXPECT_EQ(model(13).node("Softmax", "x", "y").run(zeros).to_vector<float>()[0], 0.5);
  EXPECT_EQ(model(9).node("Clip", "x", "y", {{"min", 2.0F}}).run(zeros).to_vector<float>()[0], 2);

  const auto shape = [&](const OnnxModel& m) { return m.run(zeros).shape(); };
  EXPECT_THAT(shape(model(11).node("ReduceSum", "x", "y", {{"axes", Extents{1}}})),
              ElementsAre(1, 1, 2));
  EXPECT_THAT(shape(model(11).node("Unsqueeze", "x", "y", {{"axes", Extents{-1, 1}}})),
              ElementsAre(1, 1, 2, 2, 1));
  EXPECT_THAT(shape(model(11).node("Squeeze", "x", "y")), ElementsAre(2, 2));
  EXPECT_THAT(shape(model(11).node("Split", "x", "a y", {{"axis", 1}, {"split", Extents{2, 0}}})),
              ElementsAre(1, 0, 2));
  EXPECT_THAT(
      shape(model(9).node("Slice", "x", "y", {{"starts", Extents{0, 1}}, {"ends", Extents{1, 9}}})),
      ElementsAre(1, 1, 2));
  EXPECT_REFUSED(model(18).node("ReduceMean", "x", "y", {{"axes", Extents{1}}}).load(),
                 "attribute 'axes' is not supported in opset 18");
}

TEST(OnnxOperators, SplitsADynamicAxis) {
  const NamedTensors five{{"x", counting({5})}};
  EXPECT_EQ(OnnxModel(18).input("x", "n").node("Split", "x", "a y", {{"num_outputs", 2}}).run(five),
            floats({2}, {3, 4}));
  EXPECT_REFUSED(OnnxModel(13).input("x", "n").node("Split", "x", "a y").run(five),
                 "do not add up");
}

TEST(OnnxOperators, BackwardSliceStartsAtTheFirstElementAtTheLatest) {
  const OnnxModel model = OnnxModel()
                              .input("x", "n")
                              .list("start", {-4})
                              .list("end", {INT64_MIN})
                              .list("axis", {0})
                              .list("step", {-1})
                              .node("Slice", "x start end axis step", "y");
  EXPECT_EQ(model.run({{"x", counting({6})}}), floats({3}, {2, 1, 0}));
  EXPECT_EQ(model.run({{"x", counting({2})}}), floats({1}, {0}));
  EXPECT_EQ(model.run({{"x", counting({0})}}), floats({0}, {}));
}

TEST(OnnxOperators, BackwardSliceMayStartAtTheLeastInteger) {
  const OnnxModel model = OnnxModel()
                              .input("x", "n")
                              .list("least", {INT64_MIN})
                              .list("axis", {0})
                              .list("step", {-1})
                              .node("Slice", "x least least axis step", "y");
  EXPECT_EQ(model.run({{"x", counting({6})}}), floats({1}, {0}));
}

TEST(OnnxOperators, SqueezeWithoutAxesNeverChangesItsRank) {
  const OnnxModel model = OnnxModel().input("x", "n 1").node("Squeeze", "x", "y");
  EXPECT_EQ(model.run({{"x", counting({2, 1})}}), counting({2}));
  EXPECT_REFUSED(model.run({{"x", counting({1, 1})}}), "would change the rank");
}

TEST(OnnxOperators, RangeOfAnyLength) {
  const OnnxModel model = OnnxModel()
                              .input("x", "n")
                              .scalar("end", 0)
                              .scalar("step", -2)
                              .node("Size", "x", "n")
                              .node("Range", "n end step", "y");
  EXPECT_EQ(model.run({{"x", counting({5})}}), integers({3}, {5, 3, 1}));
}

TEST(OnnxOperators, ConstantGatherNdIsOneGather) {
  const auto model = [](const char* pairs) {
    return OnnxModel()
        .input("x", "2 3 n")
        .weight("i", fmt::format("data_type: 7 dims: [2, 2] int64_data: {}", pairs))
        .node("GatherND", "x i", "y");
  };
  EXPECT_THAT(op_names(model("[0, 2, -1, -2]").load()),
              ElementsAre("input", "reshape", "constant", "gather"));
  EXPECT_EQ(model("[0, 2, -1, -2]").run({{"x", counting({2, 3, 1})}}), floats({2, 1}, {2, 4}));
  EXPECT_REFUSED(model("[0, 3, 0, 0]").load(), "index 3 is out of range for an axis of size 3");
}

TEST(OnnxOperators, AnIndexNeverSpillsIntoTheNextRow) {
  const auto run = [](const char* type, const OnnxModel::Attributes& attributes,
                      const Extents& indices) {
    return OnnxModel()
        .input("x", "2 n")
        .input("i", "1 2", int64)
        .node(type, "x i", "y", attributes)
        .run({{"x", counting({2, 3})}, {"i", integers({1, 2}, indices)}});
  };
  EXPECT_EQ(run("GatherND", {}, {1, -1}), floats({1}, {5}));
  EXPECT_EQ(run("GatherElements", {{"axis", 1}}, {1, -1}), floats({1, 2}, {1, 2}));
  EXPECT_REFUSED(run("GatherND", {}, {0, 3}), "index 3 is out of range");
  EXPECT_REFUSED(run("GatherElements", {{"axis", 1}}, {0, 3}), "index 3 is out of range");
}

TEST(OnnxOperators, ExponentialsDoNotOverflow) {
  const NamedTensors x{{"x", floats({3, 2}, {1e4, 1e4, -inf_f32, -inf_f32, inf_f32, 0})}};
  EXPECT_THAT(OnnxModel(13)
                  .input("x", "3 2")
                  .node("ReduceLogSumExp", "x", "y", {{"axes", Extents{1}}})
                  .run(x),
              IsNear(floats({3, 1}, {10000.693, -inf_f32, inf_f32}), 1e-3));
  EXPECT_THAT(
      OnnxModel().input("x", "2").node("LogSoftmax", "x", "y").run({{"x", floats({2}, {1e4, 0})}}),
      IsNear(floats({2}, {0, -1e4}), 1e-6));
}

TEST(OnnxOperators, NormsWorkInF32AndCheckTheirParameters) {
  const auto norm = [](const char* type, const char* scale) {
    return OnnxModel()
        .input("x", "n 4 4", float16)
        .input("s", scale, float16)
        .node(type, "x s s", "y")
        .load();
  };
  const Graph graph = norm("LayerNormalization", "4");
  for (const Value node : graph.nodes())
    EXPECT_EQ(node.dtype(), node.operands().empty() || node.is_output() ? DType::f16 : DType::f32);
  EXPECT_REFUSED(norm("LayerNormalization", "5"), "the scale does not broadcast");
  EXPECT_REFUSED(norm("InstanceNormalization", "1"), "one value per channel");
}

TEST(OnnxOperators, TheHighestOpsetWins) {
  for (const auto& [first, second] : {std::pair{11, 13}, {13, 11}}) {
    OnnxModel model = OnnxModel(first).input("x", "1 2 2").node("Softmax", "x", "y");
    onnx::OperatorSetIdProto& again = *model.proto().add_opset_import();
    again.set_domain("ai.onnx");
    again.set_version(second);
    EXPECT_EQ(model.run({{"x", Tensor(DType::f32, {1, 2, 2})}}).to_vector<float>()[0], 0.5);
  }
}

TEST(OnnxOperators, ModGivesAZeroTheDivisorsSign) {
  const OnnxModel model = OnnxModel(28).input("a", "4").input("b", "4").node("Mod", "a b", "y");
  EXPECT_EQ(model.run({{"a", floats({4}, {0, -0.0F, 4, -4})}, {"b", floats({4}, {-2, 2, -2, 2})}}),
            floats({4}, {-0.0F, 0, -0.0F, 0}));
}

TEST(OnnxOperators, PowKeepsTheParityOfAHugeExponent) {
  constexpr int64_t odd = (1 << 24) + 1;
  const Tensor bases = floats({6}, {-1, -1, -1, -2, -0.0F, -2});
  EXPECT_EQ(
      OnnxModel()
          .input("x", "6")
          .input("p", "6", int64)
          .node("Pow", "x p", "y")
          .run({{"x", bases}, {"p", integers({6}, {odd, odd + 1, -odd, INT64_MAX, -odd, 3})}}),
      floats({6}, {-1, 1, -1, -inf_f32, -inf_f32, -8}));
  EXPECT_EQ(OnnxModel()
                .input("x", "1")
                .scalar("p", odd)
                .node("Pow", "x p", "y")
                .run({{"x", floats({1}, {-1})}}),
            floats({1}, {-1}));
  EXPECT_EQ(OnnxModel()
                .input("x", "2", onnx::TensorProto::INT32)
                .input("p", "2")
                .node("Pow", "x p", "y")
                .run({{"x", Tensor::of<int32_t>({2}, {-1, -1})}, {"p", floats({2}, {3e9, 1e30})}}),
            Tensor::of<int32_t>({2}, {1, 1}));
}

TEST(OnnxOperators, Log1pAndExpm1KeepTinyValues) {
  for (const char* type : {"Log1p", "Expm1"}) {
    const Tensor y =
        OnnxModel(29).input("x", "2").node(type, "x", "y").run({{"x", floats({2}, {1e-20, 1})}});
    EXPECT_THAT(y.to_vector<float>(),
                ElementsAre(1e-20F, testing::FloatEq(type[0] == 'L' ? 0.6931472F : 1.7182818F)));
  }
}

TEST(OnnxOperators, IntegerMeanAndPower) {
  const NamedTensors x{{"x", integers({2}, {-12345677, 4})}};
  EXPECT_EQ(OnnxModel().input("x", "n", int64).node("ReduceMean", "x", "y").run(x),
            integers({1}, {-6172836}));
  EXPECT_EQ(OnnxModel()
                .input("x", "n", int64)
                .weight("p", "data_type: 1 dims: 2 float_data: [2, 0.5]")
                .node("Pow", "x p", "y")
                .run(x),
            integers({2}, {12345677LL * 12345677, 2}));
}

TEST(OnnxOperators, GemmTakesIntegersAndFromOpset29AnyRank) {
  const auto run = [](int opset, const char* shape, const Tensor& a, float alpha = 2) {
    const int type = a.dtype() == DType::i64 ? int64 : onnx::TensorProto::FLOAT;
    return OnnxModel(opset)
        .input("a", shape, type)
        .input("b", "2 2", type)
        .input("c", "2", type)
        .node("Gemm", "a b c", "y", {{"transA", 1}, {"alpha", alpha}})
        .run({{"a", a}, {"b", counting({2, 2}, a.dtype())}, {"c", counting({2}, a.dtype())}});
  };
  EXPECT_EQ(run(13, "2 1", integers({2, 1}, {1, 2})), integers({1, 2}, {8, 15}));
  EXPECT_REFUSED(run(13, "2 1", integers({2, 1}, {1, 2}), 0.5), "cannot be scaled by 0.5");
  EXPECT_EQ(run(29, "2", floats({2}, {1, 2})), floats({2}, {8, 15}));
  EXPECT_EQ(run(29, "2 2 1", floats({2, 2, 1}, {1, 2, 0, 0})), floats({2, 1, 2}, {8, 15, 0, 1}));
  EXPECT_REFUSED(run(28, "2", floats({2}, {1, 2})), "A and B must be 2-D");
}

TEST(OnnxOperators, MaxPoolComputesItsIndicesOnlyIfTheyAreRead) {
  const auto pool = [](const char* outputs) {
    return OnnxModel()
        .input("x", "1 1 n")
        .node("MaxPool", "x", outputs, {{"kernel_shape", Extents{3}}});
  };
  EXPECT_EQ(pool("y i").run({{"x", counting({1, 1, 4})}}), floats({1, 1, 2}, {2, 3}));
  EXPECT_THAT(op_names(pool("y i").load()), testing::Not(testing::Contains("arg_reduce")));
  EXPECT_EQ(pool("m y").run({{"x", floats({1, 1, 4}, {1, 7, 7, 9})}}), integers({1, 1, 2}, {1, 3}));
}

TEST(OnnxOperators, PadFollowsTheOpsetAndCuts) {
  const NamedTensors x{{"x", counting({4})}};
  const auto model = [](int opset) { return OnnxModel(opset).input("x", "n"); };
  EXPECT_EQ(model(10).node("Pad", "x", "y", {{"pads", Extents{1, -2}}, {"value", 9.0F}}).run(x),
            floats({3}, {9, 0, 1}));
  EXPECT_EQ(model(19).list("p", {-1, 4}).node("Pad", "x p", "y", {{"mode", "wrap"}}).run(x),
            floats({7}, {1, 2, 3, 1, 2, 3, 1}));
  EXPECT_REFUSED(model(19).list("p", {-3, -2}).node("Pad", "x p", "y").load({{"n", {4, 4}}}),
                 "cut more than all");
  EXPECT_EQ(model(19).list("p", {-3, -2}).node("Pad", "x p", "y").load().dims().at("n").min, 5);
  EXPECT_REFUSED(model(19).list("p", {1}).node("Pad", "x p", "y").load(), "two for each");
}

/// With scores of 0, each query gets the mean of the values 0, 1, 2, ... that it sees.
Tensor attend(int opset, int64_t queries, int64_t keys, const OnnxModel::Attributes& attributes,
              const std::string& more_names = "", NamedTensors more = {}) {
  OnnxModel model(opset);
  model.input("q", "1 1 m 1").input("k", "1 1 n 1").input("v", "1 1 n 1");
  if (more.contains("mask")) model.input("mask", "width", boolean);
  if (more.contains("used")) model.input("used", "1", int64);
  more.try_emplace("q", DType::f32, Extents{1, 1, queries, 1});
  more["k"] = more["v"] = counting({1, 1, keys, 1});
  return model.node("Attention", "q k v " + more_names, "y", attributes)
      .run(more)
      .reshaped({queries});
}

TEST(OnnxAttention, WindowsAndCausalityBoundTheKeys) {
  EXPECT_EQ(attend(23, 3, 2, {{"is_causal", 1}}), floats({3}, {0, 0.5, 0.5}));
  EXPECT_EQ(attend(25, 4, 6, {{"left_window_size", 2}, {"right_window_size", 1}}),
            floats({4}, {0.5, 1, 1.5, 2.5}));
  EXPECT_EQ(attend(25, 4, 2, {{"left_window_size", 1}}), floats({4}, {0.5, 0.5, 1, 0}));
  EXPECT_EQ(attend(25, 2, 6, {{"left_window_size", 1}, {"is_causal", 1}}, "- - - used",
                   {{"used", integers({1}, {5})}}),
            floats({2}, {2.5, 3.5}));
  EXPECT_REFUSED(attend(24, 1, 1, {{"left_window_size", 1}}), "not supported in opset 24");
}

TEST(OnnxAttention, AShortMaskBroadcastsInOpset23AndIsPaddedLater) {
  const NamedTensors one{{"mask", integers({1}, {1}).cast(DType::boolean)}};
  EXPECT_EQ(attend(23, 1, 3, {}, "mask", one), floats({1}, {1}));
  EXPECT_EQ(attend(24, 1, 3, {}, "mask", one), floats({1}, {0}));
  EXPECT_REFUSED(attend(24, 1, 3, {}, "mask", {{"mask", counting({4}, DType::boolean)}}),
                 "longer than");
}

TEST(OnnxAttention, OnlyARowWithoutKeysLosesItsNaN) {
  const NamedTensors inputs{{"q", floats({1, 1, 3, 1}, {nan_f32, 0, nan_f32})},
                            {"mask", counting({3}, DType::boolean)}};
  EXPECT_THAT(attend(23, 3, 3, {{"is_causal", 1}}, "mask", inputs),
              IsNear(floats({3}, {0, 1, nan_f32}), 0));
}

Tensor einsum_of(const std::string& equation, const std::vector<Extents>& shapes) {
  OnnxModel model;
  NamedTensors inputs;
  std::string names;
  for (const Extents& shape : shapes) {
    const std::string name = fmt::format("x{}", inputs.size());
    model.input(name, fmt::to_string(fmt::join(shape, " ")));
    inputs[name] = counting(shape);
    names += name + ' ';
  }
  return model.node("Einsum", names, "y", {{"equation", equation}}).run(inputs);
}

TEST(OnnxOperators, Einsum) {
  EXPECT_EQ(einsum_of("ij,jk->ki", {{2, 2}, {2, 3}}), floats({3, 2}, {3, 9, 4, 14, 5, 19}));
  EXPECT_EQ(einsum_of("ba", {{2, 3}}), floats({3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(einsum_of("i, j", {{2}, {3}}), floats({2, 3}, {0, 0, 0, 0, 1, 2}));
  EXPECT_EQ(einsum_of("ii", {{3, 3}}), floats({}, {12}));
  EXPECT_EQ(einsum_of("...ii->...i", {{2, 2, 2}}), floats({2, 2}, {0, 3, 4, 7}));
  EXPECT_EQ(einsum_of("...i,...i", {{2, 1, 2}, {2, 2}}), floats({2, 2}, {1, 3, 3, 13}));
  EXPECT_EQ(einsum_of("i,ij,jk->", {{2}, {2, 2}, {2, 2}}), floats({}, {17}));
  EXPECT_EQ(einsum_of("ij,jk", {{2, 1}, {3, 2}}), floats({2, 2}, {0, 0, 6, 9}));
  EXPECT_EQ(einsum_of("bij,bij->b", {{2, 2, 2}, {1, 1, 2}}), floats({2}, {4, 12}));
  EXPECT_REFUSED(einsum_of("ij,jk", {{2, 2}, {3, 2}}), "'j' has the sizes 2 and 3");
  EXPECT_REFUSED(einsum_of("ij,jk", {{2, 2}}), "2 terms for 1 inputs");
  EXPECT_REFUSED(einsum_of("ijk...", {{2, 2}}), "does not fit");
  EXPECT_REFUSED(einsum_of("i->j", {{2}}), "'j' of the result");
  EXPECT_REFUSED(einsum_of("i1", {{2, 2}}), "only letters");
}

}  // namespace
}  // namespace ingot
