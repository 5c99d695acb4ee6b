// What the importer works out before the model runs: shapes, positions, masks and ranges.
#include <cmath>
#include <random>

#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

using testing::ElementsAre;

TEST(OnnxShapes, ArithmeticLeavesNoNodes) {
  const Graph graph = OnnxModel()
                          .input("x", "batch seq 6")
                          .scalar("one", 1)
                          .list("zero", {0})
                          .list("two", {2})
                          .list("three", {3})
                          .node("Shape", "x", "shape")
                          .node("Slice", "shape zero two", "leading")
                          .node("ReduceProd", "leading", "rows")
                          .node("Gather", "shape two", "width")
                          .node("Div", "width three", "heads")
                          .node("Concat", "rows heads three", "wanted", {{"axis", 0}})
                          .node("Reshape", "x wanted", "y")
                          .load();
  EXPECT_THAT(op_names(graph), ElementsAre("input", "reshape"));
  EXPECT_EQ(to_string(graph.outputs()[0].value.type()), "f32[batch*seq, 2, 3]");
  EXPECT_TRUE(graph.checks().empty());
}

TEST(OnnxShapes, ExpandWithMinusOneAsPyTorchExportsIt) {
  const Graph graph = OnnxModel()
                          .input("x", "batch")
                          .input("row", "1 4")
                          .list("keep", {-1})
                          .scalar("one", 1)
                          .node("Shape", "x", "shape")
                          .node("Concat", "shape keep", "given", {{"axis", 0}})
                          .node("Equal", "given keep", "is_kept")
                          .node("Where", "is_kept one given", "wanted")
                          .node("Expand", "row wanted", "y")
                          .load();
  EXPECT_THAT(op_names(graph), ElementsAre("input", "input", "broadcast"));
  EXPECT_EQ(to_string(graph.outputs()[0].value.type()), "f32[batch, 4]");
}

TEST(OnnxShapes, FormulasAgreeWithIntegerArithmetic) {
  using Function = int64_t (*)(int64_t, int64_t);
  const std::map<std::string, Function> functions{
      {"Div", [](int64_t a, int64_t b) { return a / b; }},
      {"Mod", [](int64_t a, int64_t b) { return (a % b + b) % b; }},
      {"Min", [](int64_t a, int64_t b) { return std::min(a, b); }},
      {"Equal", [](int64_t a, int64_t b) { return int64_t{a == b}; }},
      {"GreaterOrEqual", [](int64_t a, int64_t b) { return int64_t{a >= b}; }}};
  for (const auto& [name, function] : functions) {
    const Graph graph = OnnxModel()
                            .input("x", "n")
                            .scalar("five", 5)
                            .list("b", {3, -2})
                            .node("Size", "x", "n")
                            .node("Sub", "n five", "a")
                            .node(name, "a b", "c")
                            .node("Cast", "c", "y", {{"to", int64}})
                            .load();
    for (int64_t n = 0; n < 12; ++n) {
      EXPECT_EQ(evaluate_reference(graph, {{"x", counting({n})}}).at("y"),
                integers({2}, {function(n - 5, 3), function(n - 5, -2)}))
          << name << " at " << n;
    }
  }
}

TEST(OnnxShapes, SizesCanBeData) {
  const OnnxModel model = OnnxModel()
                              .input("x", "n")
                              .node("Shape", "x", "n")
                              .node("CastLike", "n x", "real")
                              .node("Sqrt", "real", "root")
                              .node("Div", "x root", "y");
  EXPECT_EQ(model.run({{"x", counting({4})}}), floats({4}, {0, 0.5, 1, 1.5}));
}

TEST(OnnxShapes, ConstantSubgraphsDecideShapes) {
  const OnnxModel model = OnnxModel()
                              .input("x", "1")
                              .list("size", {5000})
                              .node("ConstantOfShape", "size", "zeros")
                              .node("Exp", "zeros", "ones")
                              .node("ReduceSum", "ones", "sum")
                              .node("Log", "sum", "log")
                              .node("Cast", "log", "count", {{"to", int64}})
                              .node("Tile", "x count", "y");
  EXPECT_EQ(model.load().outputs()[0].value.shape(), Shape{8});
}

TEST(OnnxShapes, DataMayDecideThem) {
  const auto run = [](int64_t rows, int64_t columns) {
    return OnnxModel()
        .input("x", "4")
        .input("s", "2", int64)
        .node("Reshape", "x s", "y")
        .run({{"x", counting({4})}, {"s", integers({2}, {rows, columns})}});
  };
  EXPECT_EQ(run(-1, 2), counting({2, 2}));
  EXPECT_EQ(run(0, 1), counting({4, 1}));
  EXPECT_THROW(run(3, 2), Error);
}

TEST(OnnxShapes, FloatsAgreeWithFloatArithmetic) {
  const auto model = [](const char* type, double operand, const char* rounding) {
    return OnnxModel()
        .input("x", "n")
        .input("one", "1")
        .real("five", 5)
        .real("operand", operand)
        .list("lift", {40})
        .node("Shape", "x", "n")
        .node("Cast", "n", "real", {{"to", 1}})
        .node("Sub", "real five", "a")
        .node(type, "a operand", "b")
        .node(rounding, "b", "c")
        .node("Cast", "c", "d", {{"to", int64}})
        .node("Add", "d lift", "size")
        .node("Expand", "one size", "y");
  };
  using Rounding = float (*)(float);
  for (const auto& [name, round] : std::map<const char*, Rounding>{
           {"Floor", std::floor}, {"Ceil", std::ceil}, {"Identity", std::trunc}}) {
    const Dim quotient = model("Div", 3, name).load().outputs()[0].value.size(0);
    const Dim product = model("Mul", 0.75, name).load().outputs()[0].value.size(0);
    for (int n = 0; n < 50; ++n) {
      EXPECT_EQ(quotient.evaluate({{"n", n}}), round(static_cast<float>(n - 5) / 3) + 40);
      EXPECT_EQ(product.evaluate({{"n", n}}), round(static_cast<float>(n - 5) * 0.75F) + 40);
    }
  }
  // No formula gives f32's 10 * 0.7 = 7: the constant is a little less than 0.7.
  EXPECT_EQ(model("Mul", 0.7, "Floor").run({{"x", counting({15})}, {"one", counting({1})}}).size(),
            47);
  EXPECT_EQ(model("Mul", 0.7, "Floor").load({{"n", {15, 15}}}).outputs()[0].value.size(0), 47);
}

TEST(OnnxShapes, RangeOfFloatsUpToASize) {
  const OnnxModel model = OnnxModel()
                              .input("x", "n")
                              .real("half", 0.5)
                              .real("two", 2)
                              .node("Size", "x", "n")
                              .node("CastLike", "n x", "limit")
                              .node("Range", "half limit two", "y");
  EXPECT_EQ(model.run({{"x", counting({5})}}), floats({3}, {0.5, 2.5, 4.5}));
  EXPECT_EQ(model.run({{"x", counting({0})}}), floats({0}, {}));
}

TEST(OnnxShapes, AShapeMayComeFromALongFormulaOfFloats) {
  OnnxModel model = OnnxModel()
                        .input("x", "2 2")
                        .weight("v0", "data_type: 1 dims: 1 float_data: 1")
                        .real("four", 4);
  for (int i = 0; i < 40; ++i)
    model.node("Mul", fmt::format("v{0} v{0}", i), fmt::format("v{}", i + 1));
  model.node("Sqrt", "v40", "one")
      .node("Mul", "one four", "size")
      .node("Cast", "size", "shape", {{"to", int64}})
      .node("Reshape", "x shape", "y");
  EXPECT_EQ(model.run({{"x", counting({2, 2})}}), counting({4}));
}

TEST(OnnxShapes, ADeclaredLengthPinsTheInputOfARange) {
  OnnxModel model = OnnxModel()
                        .input("limit", "", int64)
                        .scalar("one", 1)
                        .node("Range", "one limit one", "steps")
                        .node("Neg", "steps", "y");
  EXPECT_EQ(model.run({{"limit", integers({}, {4})}}), integers({3}, {-1, -2, -3}));
  auto& declared = *model.graph().mutable_output(0)->mutable_type()->mutable_tensor_type();
  declared.mutable_shape()->add_dim()->set_dim_value(2);
  EXPECT_EQ(model.run({{"limit", integers({}, {3})}}), integers({2}, {-1, -2}));
  EXPECT_REFUSED(model.run({{"limit", integers({}, {4})}}), "limit must be [3]");
}

/// Defines the scalars `batch` and `seq`, and `rows` and `columns`, which count up to them.
OnnxModel with_positions() {
  return OnnxModel()
      .input("x", "batch seq", int64)
      .scalar("zero", 0)
      .scalar("one", 1)
      .list("last", {-1})
      .node("Shape", "x", "shape")
      .node("Gather", "shape zero", "batch")
      .node("Gather", "shape one", "seq")
      .node("Range", "zero batch one", "samples")
      .node("Unsqueeze", "samples last", "rows")
      .node("Range", "zero seq one", "columns");
}

TEST(OnnxIndices, APositionTableIsSlicedAndBoundsTheSequence) {
  const Graph graph = with_positions()
                          .list("table", {7, 1, 8, 2})
                          .node("Add", "columns one", "positions")
                          .node("Gather", "table positions", "y")
                          .load();
  EXPECT_THAT(op_names(graph), ElementsAre("input", "constant", "slice"));
  EXPECT_EQ(graph.dims().at("seq"), (Range{0, 3}));
  EXPECT_EQ(evaluate_reference(graph, {{"x", counting({1, 2}, DType::i64)}}).at("y"),
            integers({2}, {1, 8}));
}

TEST(OnnxIndices, ACutTableLeavesPlainShapes) {
  const Graph graph = with_positions()
                          .list("table", {7, 1, 8, 2})
                          .list("start", {0})
                          .node("Unsqueeze", "seq last", "end")
                          .node("Slice", "table start end", "cut")
                          .node("Add", "x cut", "y")
                          .load();
  EXPECT_EQ(to_string(graph.outputs()[0].value.type()), "i64[batch, seq]");
  EXPECT_EQ(graph.dims(), (DimRanges{{"batch", {}}, {"seq", {0, 4}}}));
}

TEST(OnnxIndices, GatherNdOfEveryPositionIsItsInput) {
  const Graph graph = with_positions()
                          .node("Expand", "rows shape", "all_rows")
                          .node("Expand", "columns shape", "all_columns")
                          .node("Unsqueeze", "all_rows last", "a")
                          .node("Unsqueeze", "all_columns last", "b")
                          .node("Concat", "a b", "tuples", {{"axis", -1}})
                          .node("GatherND", "x tuples", "picked")
                          .node("Cast", "picked", "mask", {{"to", boolean}})
                          .node("GreaterOrEqual", "columns zero", "always")
                          .node("And", "always mask", "y")
                          .load();
  EXPECT_THAT(op_names(graph), ElementsAre("input", "elementwise"));
}

TEST(OnnxIndices, AMaskIsComputedBeforeItIsRepeated) {
  const Graph graph = with_positions()
                          .input("mask", "seq", boolean)
                          .node("Expand", "mask shape", "all")
                          .node("Unsqueeze", "all last", "tall")
                          .node("Not", "tall", "y")
                          .load();
  const Value y = graph.outputs()[0].value;
  EXPECT_EQ(y.op().name(), "broadcast");
  EXPECT_EQ(to_string(y.operand(0).type()), "bool[1, seq, 1]");
}

/// Builds each formula twice: over positions that the importer sees through, and over the same
/// numbers as inputs.
TEST(OnnxIndices, FoldingNeverChangesAValue) {
  std::mt19937 random;
  for (int trial = 0; trial < 300; ++trial) {
    OnnxModel folded = with_positions(), plain = with_positions();
    folded.node("Identity", "rows", "v0").node("Identity", "columns", "v1");
    plain.input("v0", "batch 1", int64).input("v1", "seq", int64);
    const int64_t start = static_cast<int64_t>(random() % 5) - 2, step = random() % 2 == 0 ? 1 : -2;
    std::vector<std::string> names{"v0", "v1", "one", "seq", "zero"};
    const auto any = [&] { return names[random() % names.size()]; };
    const auto add = [&](const std::string& type, const std::string& inputs,
                         const OnnxModel::Attributes& attributes = {}) {
      const std::string name = fmt::format("t{}", folded.graph().node_size());
      for (OnnxModel* model : {&folded, &plain}) model->node(type, inputs, name, attributes);
      return name;
    };
    for (int i = 0; i < 4; ++i) {
      const std::array types{"Add", "Sub", "Mul", "Less", "LessOrEqual", "Equal", "Expand"};
      const std::string type = types.at(random() % types.size()), left = any();
      const std::string result = add(type, left + ' ' + (type == "Expand" ? "shape" : any()));
      names.push_back(add("Cast", result, {{"to", int64}}));
    }
    const std::string whole = add("Expand", names.back() + " shape");
    const std::array endings{
        add("CumSum", whole + " one", {{"exclusive", trial % 2}, {"reverse", trial / 2 % 2}}),
        add("Concat", whole + ' ' + add("Expand", any() + " shape"), {{"axis", 1}}),
        add("Transpose", whole), add("Slice", whole + " start end last step"),
        add("Gather", "table " + add("Min", add("Abs", whole) + " one"))};
    for (OnnxModel* model : {&folded, &plain}) {
      model->list("start", {start}).list("end", {step * 9}).list("step", {step});
      model->list("table", {5, 3}).node("Identity", endings.at(trial % endings.size()), "y");
    }
    for (const auto& [batch, seq] : {std::pair{1, 1}, {2, 5}, {3, 0}}) {
      const NamedTensors inputs{{"x", Tensor(DType::i64, {batch, seq})},
                                {"v0", counting({batch, 1}, DType::i64)},
                                {"v1", counting({seq}, DType::i64)}};
      ASSERT_EQ(folded.run(inputs), plain.run(inputs)) << folded.graph().DebugString();
    }
  }
}

}  // namespace
}  // namespace ingot
