// If, Loop, Scan, sequences, and sizes that depend on data.
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

using testing::Contains;
using testing::Not;

Tensor flag(bool value) { return integers({}, {value ? 1 : 0}).cast(DType::boolean); }

onnx::GraphProto branch_of(const std::string& type, const std::string& inputs,
                           const OnnxModel::Attributes& attributes = {}) {
  return OnnxModel().node(type, inputs, "result", attributes).body("", "result");
}

OnnxModel::Attributes either(const onnx::GraphProto& if_true, const onnx::GraphProto& if_false) {
  return {{"then_branch", if_true}, {"else_branch", if_false}};
}

TEST(OnnxIf, BranchesMayDifferInSize) {
  OnnxModel model;
  model.input("x", "n").input("c", "", boolean);
  model.node("If", "c", "y",
             either(branch_of("Concat", "x x", {{"axis", 0}}), branch_of("Neg", "x")));
  const Tensor x = floats({2}, {1, 2});
  EXPECT_EQ(model.run({{"x", x}, {"c", flag(true)}}), floats({4}, {1, 2, 1, 2}));
  EXPECT_EQ(model.run({{"x", x}, {"c", flag(false)}}), floats({2}, {-1, -2}));
}

TEST(OnnxIf, OneOnAKnownSizeVanishes) {
  OnnxModel model;
  model.input("x", "n").scalar("two", 2).node("Size", "x", "size").node("Less", "size two", "c");
  model.node("If", "c", "y", either(branch_of("Abs", "x"), branch_of("Neg", "x")));
  EXPECT_THAT(op_names(model.load()), Contains("choose"));
  EXPECT_THAT(op_names(model.load({{"n", {2, 9}}})), Not(Contains("choose")));
  EXPECT_EQ(model.run({{"x", floats({1}, {3})}}), floats({1}, {3}));
  EXPECT_EQ(model.run({{"x", floats({2}, {3, 4})}}), floats({2}, {-3, -4}));
}

TEST(OnnxIf, AnInputThatTheBranchTakenDoesNotReadMayHaveAnySize) {
  OnnxModel model;
  model.input("x", "n").input("past", "n").input("c", "", boolean);
  model.node("If", "c", "y", either(branch_of("Add", "x past"), branch_of("Neg", "x")));
  const auto run = [&](bool c) {
    return model.run({{"x", floats({2}, {1, 2})}, {"past", floats({0}, {})}, {"c", flag(c)}});
  };
  EXPECT_EQ(run(false), floats({2}, {-1, -2}));
  EXPECT_THROW(run(true), Error);
}

TEST(OnnxLoop, EndsAtItsLimitOrByItsCondition) {
  OnnxModel body;
  body.node("Add", "sum x", "next").node("Less", "next bound", "goes_on");
  OnnxModel model;
  model.input("x", "").input("bound", "").input("limit", "", int64).input("c", "", boolean);
  model.node("Loop", "limit c x", "last y", {{"body", body.body("i c0 sum", "goes_on next sum")}});
  const auto run = [&](int64_t limit, bool starts) {
    return model.run({{"x", floats({}, {2})},
                      {"bound", floats({}, {7})},
                      {"limit", integers({}, {limit})},
                      {"c", flag(starts)}});
  };
  EXPECT_EQ(run(99, true), floats({3}, {2, 4, 6}));
  EXPECT_EQ(run(2, true), floats({2}, {2, 4}));
  EXPECT_EQ(run(-1, true), floats({0}, {}));
  EXPECT_EQ(run(99, false), floats({0}, {}));
}

TEST(OnnxLoop, ACarriedValueMayGrow) {
  const onnx::GraphProto body =
      OnnxModel().node("Concat", "part part", "next", {{"axis", 0}}).body("i c part", "c next");
  OnnxModel model;
  // The Range is a candidate for pinning when the growth makes the import start over.
  model.input("limit", "", int64).scalar("one", 1).node("Range", "one limit one", "x");
  model.node("Loop", "limit - x", "y", {{"body", body}});
  EXPECT_EQ(model.run({{"limit", integers({}, {2})}}), integers({4}, {1, 1, 1, 1}));
}

TEST(OnnxScan, RunsBackwardAlongAnotherAxis) {
  const onnx::GraphProto body = OnnxModel().node("Add", "sum row", "s").body("sum row", "s s");
  OnnxModel model;
  model.input("first", "2").input("x", "2 n");
  model.node("Scan", "first x", "last y",
             {{"body", body},
              {"num_scan_inputs", 1},
              {"scan_input_axes", Extents{1}},
              {"scan_input_directions", Extents{1}},
              {"scan_output_axes", Extents{-1}}});
  EXPECT_EQ(model.run({{"first", floats({2}, {0, 10})}, {"x", floats({2, 3}, {1, 2, 3, 4, 5, 6})}}),
            floats({2, 3}, {3, 5, 6, 16, 21, 25}));
}

TEST(OnnxSequences, UnrollIfTheirLengthIsKnown) {
  OnnxModel model;
  model.input("x", "n 2").scalar("last", -1);
  model.node("SplitToSequence", "x", "rows", {{"keepdims", 0}})
      .node("SequenceAt", "rows last", "y");
  EXPECT_EQ(model.run({{"x", floats({2, 2}, {1, 2, 3, 4})}}, {{"n", {2, 2}}}), floats({2}, {3, 4}));
  EXPECT_REFUSED(model.load(), "a sequence needs a constant length");
}

TEST(OnnxSequences, ALoopOfAnyLengthMayAppendToOne) {
  OnnxModel body;
  body.node("Add", "part x", "next").node("SequenceInsert", "list next", "longer");
  body.node("Less", "i last", "goes_on");
  const auto run = [&](int64_t last, int adds_axis) {
    OnnxModel model;
    model.input("x", "1 2").input("last", "", int64).scalar("limit", 9);
    model.node("SequenceConstruct", "x", "first");
    model.node("Loop", "limit - first x", "all end",
               {{"body", body.body("i c list part", "goes_on longer next")}});
    model.node("ConcatFromSequence", "all", "y", {{"axis", -1}, {"new_axis", adds_axis}});
    return model.run({{"x", floats({1, 2}, {1, 10})}, {"last", integers({}, {last})}});
  };
  EXPECT_EQ(run(1, 0), floats({1, 6}, {1, 10, 2, 20, 3, 30}));
  EXPECT_EQ(run(0, 1), floats({1, 2, 2}, {1, 2, 10, 20}));
}

TEST(OnnxRecurrent, ALengthOutOfRangeFailsTheRun) {
  OnnxModel model;
  model.input("x", "3 1 1")
      .input("w", "1 1 1")
      .input("n", "1", int64)
      .node("RNN", "x w w - n", "y");
  const auto run = [&](int64_t length) {
    return model.run(
        {{"x", counting({3, 1, 1})}, {"w", counting({1, 1, 1})}, {"n", integers({1}, {length})}});
  };
  EXPECT_EQ(run(3).size(), 3);
  for (const int64_t length : {4, -1}) EXPECT_REFUSED(run(length), "out of range");
}

TEST(OnnxLateSizes, ComeFromBoundsAndCounts) {
  OnnxModel model;
  model.input("x", "n").input("start", "1", int64).list("end", {-1});
  model.node("Slice", "x start end", "part").node("NonZero", "part", "y");
  const auto run = [&](int64_t start) {
    return model.run({{"x", floats({5}, {1, 0, 2, 3, 4})}, {"start", integers({1}, {start})}});
  };
  EXPECT_EQ(run(1), integers({1, 2}, {1, 2}));
  EXPECT_EQ(run(-99), integers({1, 3}, {0, 2, 3}));
  EXPECT_EQ(run(7), integers({1, 0}, {}));
}

}  // namespace

}  // namespace ingot
