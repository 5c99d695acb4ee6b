// A compiled model whose inputs contradict it.
#include <ingot/ingot.h>

#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

TEST(OnnxBadRuns, FailWithAMessageAndLeaveTheModelUsable) {
  const Graph graph = OnnxModel()
                          .input("ids", "batch seq", int64)
                          .input("mask", "batch seq")
                          .weight("words", "data_type: 1 dims: 3 float_data: [10, 20, 30]")
                          .weight("places", "data_type: 1 dims: 2 float_data: [1, 2]")
                          .scalar("zero", 0)
                          .scalar("one", 1)
                          .node("Shape", "ids", "shape")
                          .node("Gather", "shape one", "length")
                          .node("Range", "zero length one", "positions")
                          .node("Gather", "words ids", "word")
                          .node("Gather", "places positions", "place")
                          .node("Add", "word place", "sum")
                          .node("Mul", "sum mask", "y")
                          .load();
  const TemporaryFolder folder;
  Model model = compile(graph, {.output = folder.path() / "out"}).load();
  const auto run = [&](const Extents& ids, int64_t masks = 1) {
    const int64_t seq = std::ssize(ids);
    return model.run({{"ids", integers({1, seq}, ids)}, {"mask", counting({masks, seq})}}).at("y");
  };
  EXPECT_REFUSED(run({0, 1, 2}), "seq = 3, but the model takes 0 to 2");
  EXPECT_REFUSED(run({0, 3}), "index 3 is out of range for an axis of size 3");
  EXPECT_REFUSED(run({0, 1}, 2), "the inputs disagree on batch");
  EXPECT_REFUSED(run({0, 1}, 2), "--split-dim 'batch'");
  EXPECT_EQ(run({0, 2}), floats({1, 2}, {0, 32}));
}

TEST(OnnxBadRuns, GatherElementsChecksEachIndex) {
  const Graph graph = OnnxModel()
                          .input("x", "2 3")
                          .input("i", "2 20", int64)
                          .node("GatherElements", "x i", "y", {{"axis", 1}})
                          .load();
  const TemporaryFolder folder;
  Model model = compile(graph, {.output = folder.path() / "out"}).load();
  for (const size_t place : {1, 39}) {
    for (const int64_t bad : {int64_t{3}, int64_t{-4}, INT64_MIN}) {
      Extents indices(40, -3);
      indices[place] = bad;
      EXPECT_REFUSED(model.run({{"x", counting({2, 3})}, {"i", integers({2, 20}, indices)}}),
                     fmt::format("index {} is out of range for an axis of size 3", bad));
    }
  }
}

}  // namespace
}  // namespace ingot
