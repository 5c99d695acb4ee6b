// What earlier releases wrote, and programs that were written for them. The samples of the other
// formats lie beside their readers' tests.
#include <gmock/gmock.h>

#include "tests/support/errors.h"
#include "tests/support/shell.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

class Version1 : public testing::Test {
 protected:
  Version1() {
    fs::copy(INGOT_SOURCE_DIR "/tests/compatibility", folder.path(), fs::copy_options::recursive);
    succeeds("tar -xf artifacts_v1.tar.xz");
  }

  std::string succeeds(const std::string& command) const {
    const Finished finished = shell(folder.path(), command);
    EXPECT_EQ(finished.status, 0) << command << '\n' << finished.out << finished.err;
    return finished.out;
  }

  void run_c_client(const std::string& header, const std::string& library) const {
    succeeds(
        fmt::format("cc -std=c99 -pedantic -Wall -Werror clients/v1.c -I{} {} -lm -o client && "
                    "LD_LIBRARY_PATH={} ./client",
                    header, library, fs::path(library).parent_path().string()));
  }

  TemporaryFolder folder;
};

TEST_F(Version1, TheCClientRunsOnANewLibraryWithEitherHeader) {
  succeeds("ingot compile sample.yaml -o new --name sample --static");
  run_c_client("new", "new/libsample.so");
  run_c_client("new", "new/libsample.a");
  run_c_client("portable", "new/libsample.so");
}

TEST_F(Version1, AStateServesTheCClientAndEveryCommand) {
  succeeds("ingot compile state.yaml -o new");
  succeeds(
      "cc -std=c99 -pedantic -Wall -Werror clients/state.c -Inew new/libmodel.so -o client && "
      "LD_LIBRARY_PATH=new ./client");
  succeeds("ingot verify state.yaml new --state-length 70");
  succeeds("ingot profile new --state-length 70 --seconds 0.01");
  EXPECT_THAT(
      succeeds("ingot bench new --state-length 70 --seconds 0.01 --json"),
      testing::AllOf(testing::HasSubstr(R"("old": 70)"), testing::HasSubstr(R"("new": 1)")));
}

TEST_F(Version1, AFamilyServesTheCClientsAndEveryCommand) {
#ifndef __x86_64__
  GTEST_SKIP() << "the client is for x86-64";
#endif
  succeeds("ingot compile sample.yaml -o named --name sample --target x86-64 --static");
  run_c_client("portable", "named/libsample.a");
  succeeds("ingot compile sample.yaml -o new --target x86-64");
  const std::string chosen = succeeds(
      "cc -std=c99 -pedantic -Wall -Werror clients/family.c -Inew new/libmodel.so -o client && "
      "LD_LIBRARY_PATH=new ./client");
  EXPECT_THAT(succeeds("ingot inspect new"), testing::HasSubstr("this machine takes " + chosen));
  succeeds("ingot verify sample.yaml new --dim n=9 --max-variant baseline");
  succeeds("ingot profile new --seconds 0.01");
  EXPECT_THAT(succeeds("ingot bench new --seconds 0.01 --max-variant baseline --json"),
              testing::HasSubstr(R"("variant": "baseline")"));
}

TEST_F(Version1, AnOldAndANewHeaderGoTogetherInEitherOrder) {
  succeeds("ingot compile sample.yaml -o new --name recent");
  write_file(folder.path() / "both.c",
             "const ingot_model_options_2 options = {{sizeof options, 0}, \"path\"};\n");
  const std::string old = "-include portable/sample.h ", recent = "-include new/recent.h ";
  for (const std::string& headers : {old + recent, recent + old})
    succeeds("cc -std=c99 -pedantic -Wall -Werror -fsyntax-only both.c " + headers);

  const auto block = [&](int number, const char* header) {
    const std::string text = read_file(folder.path() / header);
    const size_t begin = text.find(fmt::format("#ifndef INGOT_INTERFACE_{}", number));
    return text.substr(begin, text.find("#endif", begin) - begin);
  };
  EXPECT_EQ(block(1, "new/recent.h"), block(1, "portable/sample.h"));
  succeeds("tar -xf replaceable_v1.tar.xz");
  EXPECT_EQ(block(2, "new/recent.h"), block(2, "from_yaml/model.h"));
}

TEST_F(Version1, AStoredArtifactServesEveryCommand) {
#ifndef __x86_64__
  GTEST_SKIP() << "the stored library is for x86-64";
#endif
  run_c_client("portable", "portable/libsample.so");
  EXPECT_THAT(succeeds("ingot inspect portable"), testing::HasSubstr("f32[n, 3]"));
  succeeds("ingot verify sample.yaml portable --dim n=9");
  EXPECT_REFUSED(Model(folder.path() / "portable", {.weights = "other.weights"}), "too old");
  succeeds("ingot bench portable --seconds 0.01");
  succeeds("ingot profile portable --seconds 0.01 --compare report.json");
  succeeds("ingot compile sample.yaml -o portable && test ! -e portable/sample.weights");
}

TEST_F(Version1, StoredRecipesTakeTwinsAndSingleTensors) {
  succeeds("tar -xf replaceable_v1.tar.xz");
  succeeds("ingot weights from_onnx twin.onnx -o a && ingot weights from_onnx some.npz -o b");
  succeeds("ingot weights from_yaml twin.yaml -o c");
#ifndef __x86_64__
  GTEST_SKIP() << "the stored libraries are for x86-64";
#endif
  succeeds("ingot verify twin.onnx a && ingot verify with_some.onnx b && ingot verify twin.yaml c");
  succeeds("! ingot verify twin.onnx b");
}

TEST_F(Version1, AStoredTritonModuleRuns) {
  succeeds("ingot inspect triton");
  if (!test::has_triton()) GTEST_SKIP() << "python3 has no Triton";
  succeeds("ingot verify sample.yaml triton --dim n=9");
}

}  // namespace
}  // namespace ingot::test
