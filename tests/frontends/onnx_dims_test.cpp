// The dimensions of deep models, and of those whose exporter named them badly.
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

std::string output_type(const Graph& graph) { return to_string(graph.outputs()[0].value.type()); }

TEST(OnnxDims, CroppedResidualsSubtractAtAnyDepth) {
  constexpr int layers = 90;
  OnnxModel model;
  model.input("x0", "1 1 time")
      .weight("w", "data_type: 1 dims: [1, 1, 3] float_data: [1, 2, 3]")
      .list("end", {INT64_MAX})
      .list("two", {2});
  for (int i = 0; i < layers; ++i) {
    const auto here = [i](const char* names) { return fmt::format(fmt::runtime(names), i, i + 1); };
    model.node("Conv", here("x{0} w"), here("c{0}"))
        .node("Shape", here("c{0}"), here("length{0}"), {{"start", 2}})
        .node("Neg", here("length{0}"), here("start{0}"))
        .node("Slice", here("x{0} start{0} end two"), here("cropped{0}"))
        .node("Add", here("c{0} cropped{0}"), i + 1 < layers ? here("x{1}") : "y");
  }
  const Graph graph = model.load();
  EXPECT_EQ(output_type(graph), "f32[1, 1, time - 180]");
  EXPECT_EQ(graph.dims().at("time").min, 181);
  EXPECT_TRUE(graph.checks().empty());
}

TEST(OnnxDims, PaddingToWindowsRollingAndCroppingKeepsTheLength) {
  const OnnxModel model = OnnxModel()
                              .input("x", "seq")
                              .list("zero", {0})
                              .list("two", {2})
                              .list("four", {4})
                              .node("Shape", "x", "seq")
                              .node("Mod", "seq four", "over")
                              .node("Sub", "four over", "under")
                              .node("Mod", "under four", "missing")
                              .node("Concat", "zero missing", "pads", {{"axis", 0}})
                              .node("Pad", "x pads", "padded")
                              .node("Shape", "padded", "size")
                              .node("Mod", "two size", "cut")
                              .node("Slice", "padded zero cut", "front")
                              .node("Slice", "padded cut size", "back")
                              .node("Concat", "back front", "rolled", {{"axis", 0}})
                              .node("Slice", "rolled zero seq", "y");
  EXPECT_EQ(output_type(model.load()), "f32[seq]");
  EXPECT_EQ(model.run({{"x", counting({5})}}), floats({5}, {2, 3, 4, 0, 0}));
}

TEST(OnnxDims, ASplitNameStandsForSeveralSizes) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "model.onnx";
  OnnxModel().input("a", "n").input("b", "n").node("Concat", "a b", "y", {{"axis", 0}}).save(path);
  const Graph graph = load_model(path, {{"n", {1, 8}}, {"n@b:0", {0, 4}}}, {"n"});
  EXPECT_EQ(graph.dims(), (DimRanges{{"n@a:0", {1, 8}}, {"n@b:0", {0, 4}}}));
  EXPECT_EQ(evaluate_reference(graph, {{"a", counting({1})}, {"b", counting({2})}}).at("y"),
            floats({3}, {0, 0, 1}));
  EXPECT_REFUSED(load_model(path, {}, {"m"}), "no dimension 'm'");
}

}  // namespace
}  // namespace ingot
