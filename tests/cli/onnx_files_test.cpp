// What the commands say of ONNX files that they take only in part, or not at all.
#include <nlohmann/json.hpp>

#include "frontends/tensor_folder.h"
#include "tests/cli/with_digits.h"
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class OnnxFiles : public WithDigits {};

TEST_F(OnnxFiles, AnInputWithAnInitializerTakesNoValue) {
  OnnxModel()
      .input("x", "2")
      .input("gain", "")
      .real("gain", 3)
      .node("Mul", "x gain", "y")
      .save(folder.path() / "m.onnx");
  EXPECT_THAT(succeeds("ingot compile m.onnx -o out 2>&1"), HasSubstr("no value for it: 'gain'"));
  NamedTensors inputs{{"x", floats({2}, {1, 2})}};
  write_tensor_folder(folder.path() / "in", inputs);
  succeeds("ingot run out --inputs in --outputs y.npz");
  EXPECT_EQ(read_tensor_folder(folder.path() / "y.npz", {{"y", DType::f32}}).at("y"),
            floats({2}, {3, 6}));

  inputs["gain"] = floats({}, {5});
  for (const std::string place : {"in", "in.npz"}) {
    write_tensor_folder(folder.path() / place, inputs);
    fails("ingot run out --outputs z --inputs " + place, 1, "input 'gain' has an initializer");
  }
  EXPECT_FALSE(fs::exists(folder.path() / "z"));
  fails("make -sC out/src runner && out/src/runner out/libmodel.so --inputs in", 1,
        "input 'gain' has an initializer");
  EXPECT_THAT(succeeds("ingot inspect m.onnx"), HasSubstr("constant inputs:\n  gain\n"));
  EXPECT_REFUSED(Model(folder.path() / "out").run(inputs), "input 'gain' has an initializer");
}

TEST_F(OnnxFiles, InspectDescribesARefusedModel) {
  OnnxModel()
      .input("x", "batch ? 3", onnx::TensorProto::COMPLEX64)
      .node("Det", "x", "a")
      .node("Neg", "a", "y")
      .save(folder.path() / "m.onnx");
  const Finished text = shell(folder.path(), "ingot inspect m.onnx");
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, testing::ContainsRegex(
                            "x  complex64\\[batch, \\?, 3\\]\n.*operators:\n  Det +1\n  Neg +1"));
  EXPECT_THAT(text.err, HasSubstr("not supported: Det"));
  const auto json = nlohmann::json::parse(shell(folder.path(), "ingot inspect m.onnx --json").out);
  EXPECT_EQ(json["inputs"][0]["shape"], nlohmann::json::parse(R"(["batch", "?", 3])"));
  EXPECT_EQ(json["operators"]["Det"], 1);
}

}  // namespace
}  // namespace ingot::test
