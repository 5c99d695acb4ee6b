// Artifacts for processors other than this one.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "frontends/npy.h"
#include "targets/instruction_sets.h"
#include "targets/targets.h"
#include "tests/cli/with_digits.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class InnerLoops : public OnEachTarget {};
INGOT_ON_TARGETS(InnerLoops, "x86-avx2", "x86-avx512", "arm-neoverse-n1", "spacemit-k1");

TEST_P(InnerLoops, HaveVectorFmasAndNoSpills) {
  if (const std::string reason = missing_toolchain(GetParam()); !reason.empty())
    GTEST_SKIP() << reason;
  if (!find_program("llvm-mca-19") || !find_program("python3"))
    GTEST_SKIP() << "llvm-19 or python3 is not installed";
  const Finished report =
      shell(INGOT_SOURCE_DIR,
            "python3 bench/inner_loops.py --ingot \"$(command -v ingot)\" --json " + GetParam());
  ASSERT_EQ(report.status, 0) << report.err;
  const auto loop = nlohmann::json::parse(report.out).at(GetParam());
  EXPECT_GE(loop.at("fmas"), 48);
  EXPECT_GT(loop.at("fmas").get<int>() * 5, loop.at("instructions").get<int>() * 2);
  EXPECT_EQ(loop.at("stack_accesses"), 0);
}

class OtherChips : public WithDigits, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const DeviceProfile profile = find_target(GetParam());
    if (const std::string reason = missing_toolchain(GetParam()); !reason.empty())
      GTEST_SKIP() << reason;
    if (!is_emulated(profile) || !find_program(profile.emulator.front()))
      GTEST_SKIP() << "this target does not run emulated here";
    emulator = shell_text(profile.emulator);
    succeeds("ingot compile digits/model.onnx -o out --target " + GetParam());
  }

  std::string emulator;
};
INGOT_ON_TARGETS(OtherChips, "arm-neoverse-n1", "spacemit-k1");

TEST_P(OtherChips, RunEmulatedButAreNotTimed) {
  EXPECT_THAT(succeeds("ingot verify digits/model.onnx out --inputs digits/inputs"),
              HasSubstr("ok   logits"));
  EXPECT_THAT(succeeds("ingot targets | grep ^" + GetParam()), HasSubstr("runs emulated"));
  const std::string refusal = "whose times say nothing of the chip";
  fails("ingot bench out", 1, refusal);
  fails("ingot profile out", 1, refusal);
  fails("ingot targets --measure " + GetParam(), 1, refusal);
  fails("ingot compile digits/model.onnx -o tuned --tune 5 --target " + GetParam(), 1, refusal);
}

TEST_P(OtherChips, RebuildWithARunnerThatChecksAndTimes) {
  INGOT_LONG_TEST_IF(GetParam() == "arm-neoverse-n1");
  succeeds("ingot run out --inputs digits/inputs --outputs answers && make -s -j2 -C out/src");
  const std::string runner = emulator + " out/src/runner out/src/libmodel.so";
  EXPECT_THAT(succeeds(runner + " --inputs digits/inputs --expected answers --seconds 0.01"),
              testing::AllOf(HasSubstr("ok   digit: 0 of 450 differ"), HasSubstr("median")));
  succeeds("cp digits/labels.npy answers/digit.npy");
  const Finished wrong =
      shell(folder.path(), runner + " --inputs digits/inputs --expected answers");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, HasSubstr("FAIL digit: 6 of 450 differ"));
  fails(runner + " --inputs digits", 1, "pixels.npy");
}

TEST_P(OtherChips, TheRunnerTakesAToleranceOfZero) {
  succeeds("ingot run out --inputs digits/inputs --outputs answers");
  Tensor logits = read_npy(folder.path() / "answers/logits.npy");
  logits.values<float>()[0] *= 1.000001F;
  write_npy(folder.path() / "answers/logits.npy", logits);
  const std::string check =
      emulator + " out/runner out/libmodel.so --inputs digits/inputs --expected answers";
  succeeds(check);
  EXPECT_THAT(shell(folder.path(), check + " --tolerance 0").out, HasSubstr("FAIL logits: 1 of"));
}

TEST_P(OtherChips, MissingProgramsAreNamedWithTheirPackage) {
  const std::string bare = "PATH=/nowhere \"$(command -v ingot)\" ";
  fails(bare + "run out --inputs digits/inputs --outputs answers", 1, "the package qemu-user");
  fails(bare + "compile digits/model.onnx -o other --target " + GetParam(), 1, "the package ");
  EXPECT_THAT(succeeds(bare + "targets | grep ^" + GetParam()),
              testing::ContainsRegex(R"(needs .*the package g\+\+-(aarch|riscv)64-linux-gnu)"));
}

class WrongChips : public OtherChips {};
INGOT_ON_TARGETS(WrongChips, "spacemit-k1");

TEST_P(WrongChips, SayWhatTheyLack) {
  for (const char* cpu : {"rv64,v=false", "rv64,v=true,vlen=128,vext_spec=v1.0"}) {
    fails(
        fmt::format("{} -cpu {} out/runner out/libmodel.so --inputs digits/inputs", emulator, cpu),
        1, "RISC-V vectors of 256 bits");
  }
}

TEST_F(WithDigits, AnOlderX86SaysWhatItLacks) {
  if (!missing_toolchain("x86-avx512").empty() || !find_program("qemu-x86_64"))
    GTEST_SKIP() << "this needs an x86 processor and qemu-user";
  succeeds("ingot compile digits/model.onnx -o out --target x86-avx512");
  fails("qemu-x86_64 -cpu Haswell \"$(command -v ingot)\" verify digits/model.onnx out", 1,
        "AVX-512 (F, DQ, BW and VL), which this one lacks; compile it with --target x86-64");
}

}  // namespace
}  // namespace ingot::test
