// Where a difference or a NaN starts.
#include "targets/targets.h"
#include "tests/cli/with_digits.h"
#include "tests/support/targets.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

class Debugging : public WithDigits, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const std::string reason = missing_toolchain(GetParam()); !reason.empty())
      GTEST_SKIP() << reason;
    write_file(folder.path() / "model.yaml", R"(version: 1
dims: {n: }
inputs: {x: {shape: [n, 4]}}
nodes:
  totals: {op: cumsum, inputs: x, axis: 1}
  grown: {op: exp, inputs: totals}
  both: {op: concat, inputs: [x, grown], axis: 1}
  shares: {op: softmax, inputs: both, axis: 0}
  top: {op: amax, inputs: shares, axes: 0}
outputs: [top]
)");
    succeeds("ingot compile model.yaml -o out --target " + GetParam());
    if (const std::string reason = reason_to_skip(Artifact(folder.path() / "out")); !reason.empty())
      GTEST_SKIP() << reason;
  }

  void give(float value) const {
    fs::create_directory(folder.path() / "inputs");
    write_npy(folder.path() / "inputs/x.npy", floats({2, 4}, {1, 0, 1, 0, 0, 0, value, 0}));
  }
};
INGOT_ON_TARGETS(Debugging, "host", "arm-neoverse-n1", "nvidia-h100");

TEST_P(Debugging, VerifyNamesTheFirstKernelThatDiffers) {
  INGOT_LONG_TEST_IF(GetParam() == "arm-neoverse-n1");
  // A kernel in the middle goes wrong; its result lies in one half of a concat.
  succeeds(
      "sed -i 's/ exp(/ expm1(/' out/src/kernels*.c* && make -s -j2 -C out/src libmodel.so && mv "
      "out/src/libmodel.so out");
  give(0.5);
  const Finished verified = shell(folder.path(), "ingot verify model.yaml out --inputs inputs");
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.err,
              testing::ContainsRegex("the difference starts in step [12], kernel [a-z_]*exp_[0-9], "
                                     "of the nodes? [^:]*'grown'[^:]*: element 0 is 1.718"));
}

TEST_P(Debugging, RunNamesTheFirstNan) {
  const std::string command = "ingot run out --inputs inputs --outputs outputs --find-nan";
  give(3);
  succeeds(command);
  give(100);
  fails(command, 1, "of the node 'shares': 2 of 16 elements, from element 14");
  fails(command, 1, "the first infinity is before that, in step");
  give(nan_f32);
  fails(command, 1, "the first NaN is in input 'x': 1 of 8 elements, from element 6");
}

using Precision = WithDigits;

TEST_F(Precision, VerifyNamesTheProductThatOverflows) {
  write_file(folder.path() / "model.yaml", R"(version: 1
inputs: {x: {shape: [20, 20]}}
nodes:
  fine: {op: matmul, inputs: [x, x]}
  large: {op: mul, inputs: [fine, 100000]}
  spoilt: {op: matmul, inputs: [large, x]}
  last: {op: matmul, inputs: [spoilt, x]}
outputs: [last]
)");
  succeeds("ingot compile model.yaml -o out --precision f16");
  fails("ingot verify model.yaml out", 1, "'spoilt'");
  fails("ingot verify model.yaml out", 1, "the rounding to f16 causes it");
}

}  // namespace
}  // namespace ingot::test
