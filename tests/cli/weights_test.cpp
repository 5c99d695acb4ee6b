// `--replaceable`, `ingot weights`, `--keep` and `--last`, on ONNX files.
#include <gmock/gmock.h>

#include "artifact/model.h"
#include "frontends/safetensors.h"
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class WeightCommands : public testing::Test {
 protected:
  static void add_weight(OnnxModel& model, const std::string& name, const Tensor& value) {
    model.weight(name, fmt::format("data_type: 1 dims: {}", value.shape()));
    model.graph().mutable_initializer()->rbegin()->set_raw_data(std::string(value.raw()));
  }
  static Tensor filled(const Extents& shape, float value) {
    return floats({}, {value}).broadcast_to(shape);
  }

  /// y = act((x x w) * gain). The weight is large enough to be read from its place in the file.
  void save(const std::string& file, float w, float gain, const char* activation = "Relu") const {
    OnnxModel model;
    add_weight(model, "w", filled({128, 256}, w));
    model.input("x", "n 128")
        .real("gain", gain)
        .node("MatMul", "x w", "p")
        .node("Mul", "p gain", "scaled");
    model.node(activation, "scaled", "y").save(folder.path() / file);
  }

  float result(const std::string& artifact) const {
    return Model(folder.path() / artifact)
        .run({{"x", filled({1, 128}, 1)}})
        .at("y")
        .values<float>()
        .back();
  }

  std::string succeeds(const std::string& command) const {
    const Finished finished = shell(folder.path(), command);
    EXPECT_EQ(finished.status, 0) << command << '\n' << finished.err;
    return finished.out;
  }
  std::string refusal(const std::string& command, int status = 1) const {
    const Finished finished = shell(folder.path(), command + " -o refused");
    EXPECT_EQ(finished.status, status) << command;
    EXPECT_FALSE(fs::exists(folder.path() / "refused"));
    return finished.err;
  }

  TemporaryFolder folder;
};

TEST_F(WeightCommands, TakeATwinOrSomeTensorsWithNoCompiler) {
  save("first.onnx", 1, 1);
  save("twin.onnx", 2, 3);
  write_safetensors(folder.path() / "some.safetensors", {{"gain", floats({}, {5})}});
  succeeds("ingot compile first.onnx -o first --replaceable");
  EXPECT_THAT(succeeds("ingot inspect first"),
              HasSubstr("replaceable\n  gain  f32[]\n  w  f32[128, 256]\n"));
  succeeds(R"(program=$(command -v ingot) && PATH=/nowhere &&
              $program weights first twin.onnx -o second && $program weights second some.safetensors -o third)");
  succeeds("cmp first/libmodel.so third/libmodel.so && ingot verify twin.onnx second");
  EXPECT_EQ(result("first"), 128);
  EXPECT_EQ(result("second"), 128 * 6);
  EXPECT_EQ(result("third"), 128 * 10);

  save("other.onnx", 2, 3, "Sigmoid");
  EXPECT_THAT(refusal("ingot weights first other.onnx"),
              HasSubstr("node 'y' (Sigmoid, opset 18) is not as in"));
  OnnxModel()
      .input("x", "n 128")
      .real("gain", 1)
      .node("Mul", "x gain", "y")
      .save(folder.path() / "less.onnx");
  EXPECT_THAT(refusal("ingot weights first less.onnx"), HasSubstr("has no weight 'w'"));
  succeeds("ingot compile first.onnx -o plain");
  EXPECT_THAT(refusal("ingot weights plain twin.onnx"), HasSubstr("--replaceable"));
  EXPECT_THAT(refusal("ingot compile first.onnx --replaceable --weights embedded"),
              HasSubstr("cannot be embedded"));
}

TEST_F(WeightCommands, RefuseFilesThatWereNotWrittenTogether) {
  save("first.onnx", 1, 1);
  save("twin.onnx", 2, 3);
  write_safetensors(folder.path() / "gain.safetensors", {{"gain", floats({}, {3})}});
  succeeds(
      "ingot compile first.onnx -o live --replaceable && ingot weights live twin.onnx -o next");
  succeeds("cp next/model.weights live");
  EXPECT_EQ(result("live"), 128 * 6);
  EXPECT_THAT(refusal("ingot weights live gain.safetensors"),
              HasSubstr("model.weights is damaged, or was copied from another artifact"));
}

TEST_F(WeightCommands, AFileBelongsToTheConstantsOfItsCode) {
  OnnxModel model;
  model.input("x", "n 2").weight("w", "data_type: 1 dims: 2 float_data: [1, 2]");
  model.node("Constant", "", "c", {{"value_ints", Extents{3, 4}}})
      .node("Shape", "x", "sizes")
      .node("Mul", "sizes c", "p");
  model.node("Cast", "p", "shift", {{"to", 1}})
      .node("Mul", "x w", "scaled")
      .node("Add", "scaled shift", "y")
      .save(folder.path() / "m.onnx");
  succeeds(
      "for n in 2 3; do ingot compile m.onnx -o for_$n --dim n=$n --replaceable || exit; done");
  EXPECT_REFUSED(Model(folder.path() / "for_2", {.weights = folder.path() / "for_3/model.weights"}),
                 "model.weights");
}

TEST_F(WeightCommands, SayWhenATiedCopyStays) {
  OnnxModel model;
  add_weight(model, "table", counting({4, 8}));
  add_weight(model, "head", counting({4, 8}).strided_copy({8, 4}, {1, 8}, 0));
  model.input("ids", "n", int64)
      .node("Gather", "table ids", "x")
      .node("MatMul", "x head", "y")
      .save(folder.path() / "tied.onnx");
  write_safetensors(folder.path() / "table.safetensors", {{"table", filled({4, 8}, 1)}});
  succeeds("ingot compile tied.onnx -o tied --replaceable");
  const auto log_of = [&](const std::string& source) {
    return succeeds("ingot weights tied " + source + " -o new 2>&1");
  };
  EXPECT_THAT(log_of("table.safetensors"), HasSubstr("'head' had the same elements as 'table'"));
  EXPECT_THAT(log_of("tied.onnx"), testing::Not(HasSubstr("same elements")));
}

TEST_F(WeightCommands, AComparisonOfAWeightDoesNotFixIt) {
  const auto save_pruned = [&](const std::string& file, float w) {
    OnnxModel model;
    add_weight(model, "w", filled({128, 2}, w));
    model.input("x", "n 128")
        .real("least", 1.5)
        .real("zero", 0)
        .node("Greater", "w least", "stays");
    model.node("Where", "stays w zero", "pruned")
        .node("MatMul", "x pruned", "y")
        .save(folder.path() / file);
  };
  save_pruned("one.onnx", 1);
  save_pruned("two.onnx", 2);
  succeeds("ingot compile one.onnx -o one --replaceable && ingot weights one two.onnx -o two");
  EXPECT_EQ(result("one"), 0);
  EXPECT_EQ(result("two"), 256);
}

TEST_F(WeightCommands, ALargeTensorMaySayThatItIsNotExternal) {
  OnnxModel model;
  add_weight(model, "w", filled({128, 256}, 3));
  model.graph().mutable_initializer(0)->set_data_location(onnx::TensorProto::DEFAULT);
  model.input("x", "1 128").node("MatMul", "x w", "y");
  EXPECT_EQ(model.run({{"x", filled({1, 128}, 1)}}), filled({1, 256}, 384));
}

TEST_F(WeightCommands, AWeightThatDecidesAShapeIsFixed) {
  const auto save_range = [&](const std::string& file, float length) {
    OnnxModel model;
    model.input("x", "1").real("length", length).real("zero", 0).real("one", 1);
    model.node("Range", "zero length one", "r").node("Add", "x r", "y").save(folder.path() / file);
  };
  save_range("three.onnx", 3);
  save_range("four.onnx", 4);
  succeeds(
      "ingot compile three.onnx -o three --replaceable && ingot weights three three.onnx -o same");
  EXPECT_THAT(refusal("ingot weights three four.onnx"), HasSubstr("'length' has other values"));
}

TEST_F(WeightCommands, ACompileHoldsAScaledAndMergedWeightOnce) {
  constexpr int64_t side = 4096, bytes = side * side * sizeof(float);
  {
    OnnxModel model;
    add_weight(model, "w", filled({side, side}, 1));
    add_weight(model, "b", filled({side, 2}, 1));
    add_weight(model, "a", filled({2, side}, 1));
    model.input("x", "1 4096")
        .real("gain", 2)
        .node("MatMul", "b a", "lora")
        .node("Mul", "w gain", "scaled");
    model.node("Add", "scaled lora", "merged")
        .node("MatMul", "x merged", "y")
        .save(folder.path() / "lora.onnx");
  }
  save("small.onnx", 1, 1);
  // The Triton backend starts no toolchain, whose memory would count too.
  const auto peak_bytes = [&](const std::string& model) {
    return 1024 *
           std::stoll(succeeds(fmt::format(
               R"(python3 -c 'import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, "ingot", sys.argv[1:]), 0)[2].ru_maxrss)' ingot compile {} -o module --target ascend-910b | tail -1)",
               model)));
  };
  const int64_t without_weights = peak_bytes("small.onnx");
  EXPECT_THAT(peak_bytes("lora.onnx") - without_weights,
              testing::AllOf(testing::Gt(bytes / 2), testing::Lt(bytes * 3 / 2)));
  const SafetensorsFile packed(folder.path() / "module/model.safetensors");
  ASSERT_EQ(packed.names().size(), 1);
  EXPECT_TRUE(packed.read(std::string(packed.names()[0])) == filled({side, side}, 4));
}

TEST_F(WeightCommands, KeepAndLastComputeOnlyWhatIsWanted) {
  OnnxModel model;
  add_weight(model, "w", counting({32, 40}));
  model.input("x", "n seq 32")
      .node("MatMul", "x w", "logits:0")
      .node("Relu", "x", "y")
      .node("Unheard", "x", "odd");
  for (const char* name : {"logits:0", "odd"}) model.graph().add_output()->set_name(name);
  model.save(folder.path() / "m.onnx");
  succeeds(
      "ingot compile m.onnx -o cut --keep logits:0 --last logits:0:-2 && ingot verify m.onnx cut");
  EXPECT_THAT(succeeds("ingot inspect cut"), HasSubstr("M=n N=40"));

  const Tensor x = counting({2, 3, 32});
  Graph g;
  const Tensor want =
      result_of(slice(matmul(g.constant(x), g.constant(counting({32, 40}))), 1, 2, 3));
  EXPECT_EQ(Model(folder.path() / "cut").run({{"x", x}}), (NamedTensors{{"logits:0", want}}));

  EXPECT_THAT(refusal("ingot compile m.onnx --keep logits"), HasSubstr("no output 'logits'"));
  EXPECT_THAT(refusal("ingot compile m.onnx --keep y --last logits:0:1"),
              HasSubstr("no output 'logits:0'"));
  EXPECT_THAT(refusal("ingot compile m.onnx --keep y --last y:3"), HasSubstr("last position of y"));
  EXPECT_THAT(refusal("ingot compile m.onnx --last y", 2), HasSubstr("not OUTPUT:AXIS"));
}

}  // namespace
}  // namespace ingot::test
