#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "frontends/npy.h"
#include "tests/cli/with_digits.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

/// Each test starts with the digit classifier compiled to `out/`.
class Cli : public WithDigits {
  void SetUp() override {
    ASSERT_EQ(succeeds("ingot compile digits/model.onnx -o out --dim batch=1:500"),
              "out/libmodel.so\n");
  }
};

TEST_F(Cli, RunsTheTrainedExample) {
  EXPECT_THAT(succeeds("ingot run out --inputs digits/inputs --outputs new/folder --threads 2"),
              HasSubstr("new/folder/digit.npy  i64[450]"));
  const auto answers = read_npy(folder.path() / "new/folder/digit.npy").to_vector<int64_t>();
  const auto labels = read_npy(folder.path() / "digits/labels.npy").to_vector<int64_t>();
  ASSERT_EQ(answers.size(), labels.size());
  int right = 0;
  for (size_t i = 0; i < labels.size(); ++i) right += answers[i] == labels[i] ? 1 : 0;
  EXPECT_EQ(right, 444);
}

TEST_F(Cli, VerifyTellsARightArtifactFromAWrongOne) {
  EXPECT_THAT(succeeds("ingot verify digits/model.onnx out --dim batch=37"),
              HasSubstr("ok   logits"));
  succeeds("ingot verify digits/model.yaml out --inputs digits/inputs");
  succeeds("sed -i 's/relu/tanh/' digits/model.yaml");
  fails("ingot verify digits/model.yaml out", 1,
        "out does not compute what digits/model.yaml says");
}

TEST_F(Cli, ReportsInJson) {
  const auto timing =
      nlohmann::json::parse(succeeds("ingot bench out --dim batch=7 --seconds 0.01 --json"));
  EXPECT_GT(timing.at("median_us").get<double>(), 0);
  EXPECT_EQ(timing.at("dims").at("batch"), 7);
  EXPECT_GT(timing.at("workspace_bytes").get<int64_t>(), 0);
  const auto artifact = nlohmann::json::parse(succeeds("ingot inspect out --json"));
  EXPECT_EQ(artifact.at("dims").at("batch").at("max"), 500);
  EXPECT_EQ(artifact.at("kernels").size(), 5);
  const auto model = nlohmann::json::parse(succeeds("ingot inspect digits/model.onnx --json"));
  EXPECT_EQ(
      model.at("inputs"),
      nlohmann::json::parse(R"([{"name": "pixels", "dtype": "f32", "shape": ["batch", 64]}])"));
}

TEST_F(Cli, GeneratedIndicesStayInRange) {
  succeeds(R"(cat > lookup.yaml <<END
version: 1
dims: {n: }
inputs:
  table: {type: f32, shape: [3, 4]}
  ids: {type: i64, shape: [n]}
nodes:
  rows: {op: gather, inputs: [table, ids]}
outputs: [rows]
END
ingot compile lookup.yaml -o lookup)");
  EXPECT_THAT(succeeds("ingot verify lookup.yaml lookup --dim n=1000"), HasSubstr("ok   rows"));
  EXPECT_THAT(shell(folder.path(), "ingot verify lookup.yaml lookup").err, HasSubstr("using n=1"));
}

TEST_F(Cli, AWeightBeyondF16IsReported) {
  write_file(folder.path() / "large.yaml", R"(version: 1
inputs: {x: {shape: [9, 2, 5]}}
weights: {w: {values: [[[1, 2], [3, 1e5]]]}}
nodes: {y: {op: conv, inputs: [x, w]}}
outputs: y
)");
  EXPECT_THAT(shell(folder.path(), "ingot compile large.yaml -o large --precision f16").err,
              HasSubstr("holds 100000, which f16 makes infinite"));
}

TEST_F(Cli, APrintedProfileCompiles) {
  EXPECT_THAT(succeeds("ingot targets"), HasSubstr("nvidia-h100"));
  succeeds(
      "ingot targets portable > mine.yaml && ingot compile digits/model.yaml -o mine --target "
      "mine.yaml --dim batch=3 --precision bf16");
  EXPECT_THAT(succeeds("ingot inspect mine"), HasSubstr("logits  f32[3, 10]"));
  succeeds("ingot verify digits/model.yaml mine");
}

TEST_F(Cli, ExternalWeightsLieBesideTheLibrary) {
  succeeds("ingot compile digits/model.onnx -o out --dim batch=1:500 --weights external");
  succeeds("ingot verify digits/model.onnx out");
  succeeds("rm out/model.weights");
  fails("ingot run out --inputs digits/inputs --outputs other", 1, "out/model.weights");
  fails("ingot compile digits/model.onnx -o other --weights outside", 2, "--weights");
}

TEST_F(Cli, RefusedInputExitsWithOne) {
  fails("ingot compile absent.onnx -o other", 1, "absent.onnx");
  fails("ingot compile digits/model.onnx -o other --dim btach=1", 1, "batch");
  fails("ingot compile digits/model.onnx -o digits", 1, "holds no artifact");
  fails("ingot run out --inputs digits --outputs other", 1, "pixels.npy");
  fails("ingot run digits --inputs digits/inputs --outputs other", 1, "not an artifact");
  fails("ingot bench out --dim batch=501", 1, "takes 1 to 500");
  fails("ingot compile digits/model.onnx -o other --tune 5 --tuning-db other/t.db", 1,
        "lies in the output folder");
  fails(
      "sed s/pixels/dots/ digits/model.yaml > digits/dots.yaml && ingot verify digits/dots.yaml "
      "out",
      1, "is of another model");
  EXPECT_FALSE(fs::exists(folder.path() / "other"));
}

TEST_F(Cli, WrongUsageExitsWithTwo) {
  fails("ingot bench out --seconds nan", 2, "nan is not from 0");
  fails("ingot", 2, "--help");
  fails("ingot run out --inputs '' --outputs other", 2, "--inputs: the name is empty");
  fails("ingot frobnicate", 2, "there is no command 'frobnicate'");
  fails("ingot compile digits/model.onnx", 2, "--output");
  fails("ingot compile digits/model.onnx -o other --dim batch=4:2", 2, "NAME=MIN:MAX");
  fails("ingot compile digits/model.onnx -o other --precision int8", 2, "--precision");
  fails("ingot bench out --threads 0", 2, "--threads");
  fails("ingot bench out --inputs digits/inputs --dim batch=1", 2, "excludes");
  EXPECT_THAT(succeeds("ingot compile --help"), HasSubstr("--dump-passes"));
}

}  // namespace
}  // namespace ingot::test
