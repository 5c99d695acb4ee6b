// What `compile` leaves on disk, also when it fails.
#include <future>
#include <numeric>

#include "artifact/manifest.h"
#include "artifact/staging.h"
#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class Artifacts : public testing::Test {
 protected:
  static Graph scaled_by(float factor, const std::string& input = "x") {
    Graph g;
    g.output("y", g.input(input, {g.dim("n"), 2}) *
                      g.constant(Tensor::of<float>({2}, {factor, -factor})));
    return g;
  }
  static float factor_of(Model model, const std::string& input = "x") {
    return model.run({{input, Tensor::of<float>({1, 2}, {1, 1})}}).at("y").values<float>().front();
  }

  /// A profile whose kernels are compiled by a shell script.
  std::string target_with_compiler(const std::string& script) const {
    DeviceProfile profile = find_target("host");
    profile.toolchain.kernel_compiler = tools.path() / "compiler";
    write_file(profile.toolchain.kernel_compiler, "#!/bin/sh\n" + script);
    fs::permissions(profile.toolchain.kernel_compiler, fs::perms::owner_all);
    write_file(tools.path() / "profile.yaml", to_yaml(profile));
    return tools.path() / "profile.yaml";
  }
  std::string listing() const { return shell(folder.path(), "ls -A").out; }

  TemporaryFolder folder, tools;
  fs::path out = folder.path() / "it's öut";
};

TEST_F(Artifacts, NeedNoGlibcAfter228) {
  Graph g;
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Value x = g.input(to_string(dtype), {g.dim("n")}, dtype);
    g.output("of " + to_string(dtype), pow(exp(x), log(x)) + fmod(sin(x), sqrt(x)) + erf(x));
  }
  compile(g, {.output = out, .weights = WeightStorage::external});
  const std::string versions = shell(out, "readelf -V libmodel.so | grep -o 'GLIBC_[0-9.]*'").out;
  EXPECT_THAT(versions, testing::HasSubstr("GLIBC_2."));
  EXPECT_THAT(versions, testing::Not(testing::ContainsRegex("GLIBC_2\\.(29|[3-9][0-9])")));
  EXPECT_THAT(shell(out, "readelf -d libmodel.so").out, testing::HasSubstr("[libdl.so.2]"));
}

TEST_F(Artifacts, KeepTheirWeightsThroughStrip) {
  for (const int64_t size : {3, 3 << 20}) {
    Graph g;
    Tensor weights(DType::f32, {size});
    std::iota(weights.values<float>().begin(), weights.values<float>().end(), 1);
    g.output("y", gather(g.constant(weights), g.input("i", {}, DType::i64)));
    const Artifact artifact = compile(g, {.output = out});
    const Finished stripped = shell(out, "strip libmodel.so && readelf -a libmodel.so");
    EXPECT_EQ(stripped.err, "");
    EXPECT_EQ(
        artifact.load().run({{"i", Tensor::of<int64_t>({}, {-1})}}).at("y").values<float>()[0],
        static_cast<float>(size));
  }
}

TEST_F(Artifacts, NeedsOnlyLibcAndExportsOnlyItsName) {
  Graph g;
  g.output("y", sin(g.input("x", {g.dim("n")})));
  compile(g, {.output = out, .name = "wave"});
  EXPECT_EQ(shell(out, "readelf -d libwave.so | grep -o 'Shared library: .*' | sort").out,
            "Shared library: [libc.so.6]\nShared library: [libm.so.6]\n"
            "Shared library: [libpthread.so.0]\n");
  EXPECT_EQ(shell(out, "nm -D --defined-only libwave.so | grep -vc ' wave_'").out, "0\n");
  EXPECT_EQ(shell(out, "cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c wave.h").err,
            "");
}

TEST_F(Artifacts, FoldersKeepTheirPermissions) {
  fs::create_directory(out);
  shell(out, "chmod 700 .");
  compile(scaled_by(2), {.output = out});
  shell(out, "mkdir -m 750 mine && touch mine/notes");
  compile(scaled_by(3), {.output = out});
  EXPECT_EQ(shell(out, "stat -c %a . mine").out, "700\n750\n");
}

TEST_F(Artifacts, RivalsPublishInTurn) {
  const auto publish_often = [&](const std::string& name) {
    for (int round = 0; round < 20; ++round) {
      StagedArtifact staged(out);
      fs::copy(tools.path() / name, staged.path(),
               fs::copy_options::recursive | fs::copy_options::create_hard_links);
      staged.publish();
    }
  };
  for (const char* name : {"a", "b"})
    compile(scaled_by(2), {.output = tools.path() / name, .name = name});
  std::array rivals{std::async(std::launch::async, publish_often, "a"),
                    std::async(std::launch::async, publish_often, "b"),
                    std::async(std::launch::async, publish_often, "a")};
  for (std::future<void>& rival : rivals) EXPECT_NO_THROW(rival.get());
  EXPECT_EQ(shell(out, "ls lib* | wc -l").out, "1\n");
}

TEST_F(Artifacts, AMountPointIsRefusedBeforeTheWork) {
  EXPECT_REFUSED(compile(scaled_by(2), {.output = "/proc"}), "name a folder inside it");
}

TEST_F(Artifacts, ALibraryWithOtherTypesIsRefused) {
  Graph g;
  g.output("y", -g.input("x", {g.dim("n"), 2}, DType::i64));
  compile(g, {.output = tools.path() / "other"});
  compile(scaled_by(2), {.output = out});
  fs::rename(tools.path() / "other/libmodel.so", out / "libmodel.so");
  EXPECT_REFUSED(Model{out}, "is not the library that the manifest");
}

TEST_F(Artifacts, AStaticLibraryDefinesOnlyItsName) {
  Graph g;
  g.output("y",
           conv(g.input("x", {1, 32, 24, 24}), g.constant(Tensor(DType::f32, {32, 32, 3, 3}))));
  compile(g, {.output = out, .name = "edges", .static_library = true});
  EXPECT_EQ(shell(out, "nm -gA --defined-only libedges.a | sed 's/.* //; s/_.*//' | uniq -c").out,
            "     12 edges\n");
  EXPECT_THAT(read_file(out / "src/kernels0.cpp"), HasSubstr("winograd")) << "it has static data";
}

TEST_F(Artifacts, MovesAndRebuildsWithoutIngot) {
  INGOT_LONG_TEST();
  compile(scaled_by(3), {.output = out});
  const fs::path moved = folder.path() / "moved";
  fs::rename(out, moved);
  const Finished made = shell(moved, "make -s -j2 -C src && mv src/libmodel.so .");
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_EQ(factor_of(Model(moved)), 3);

  compile(scaled_by(4), {.output = moved});  // What make left behind is kept, and is stale.
  ASSERT_EQ(shell(moved, "make -s -j2 -C src && mv src/libmodel.so .").status, 0);
  EXPECT_EQ(factor_of(Model(moved)), 4);
}

TEST_F(Artifacts, ANewCompileIsSeenWhileTheOldIsLoaded) {
  const Model old = compile(scaled_by(2), {.output = out}).load();
  EXPECT_EQ(factor_of(compile(scaled_by(5), {.output = out}).load()), 5);
  EXPECT_EQ(factor_of(old), 2);
  EXPECT_EQ(listing(), "it's öut\n");
}

TEST_F(Artifacts, KeepsFilesThatAreNotItsOwn) {
  compile(scaled_by(2), {.output = out, .name = "first"});
  shell(out, "mkdir results && echo 1 > results/y && echo 2 > src/notes && ln -s nowhere link");
  compile(scaled_by(3), {.output = out, .name = "second"});
  EXPECT_EQ(shell(out, "cat results/y src/notes; ls").out,
            "1\n2\nlibsecond.so\nlink\nmanifest.json\nresults\nsecond.h\nsrc\n");

  write_file(out / "third.h", "mine");
  EXPECT_REFUSED(compile(scaled_by(4), {.output = out, .name = "third"}),
                 "third.h is not part of the old artifact");
  EXPECT_EQ(read_file(out / "third.h"), "mine");
  EXPECT_EQ(factor_of(Model(out)), 3);
}

TEST_F(Artifacts, RefusesAFolderThatIsNoArtifact) {
  fs::create_directory(out);
  write_file(out / "thesis.txt", "years of work");
  EXPECT_REFUSED(compile(scaled_by(2), {.output = out}), "is not empty, and holds no artifact");
  write_file(out / "manifest.json", R"({"name": "a web app"})");
  EXPECT_REFUSED(compile(scaled_by(2), {.output = out}), "no manifest of ingot's");
  EXPECT_REFUSED(compile(scaled_by(2), {.output = out / "thesis.txt"}), "is no folder");
  EXPECT_EQ(shell(out, "cat thesis.txt; ls -A").out, "years of workmanifest.json\nthesis.txt\n");
}

TEST_F(Artifacts, AFailingToolchainIsShownAndHarmsNothing) {
  compile(scaled_by(2), {.output = out});
  const CompileOptions broken{.target = target_with_compiler("echo out of cheese >&2; exit 3"),
                              .output = out};
  EXPECT_THAT(
      [&] { compile(scaled_by(3), broken); },
      testing::ThrowsMessage<Error>(testing::AllOf(
          HasSubstr("status 3"), HasSubstr("compiler -std=c++20"), HasSubstr("out of cheese"))));
  EXPECT_EQ(factor_of(Model(out)), 2);
  EXPECT_EQ(listing(), "it's öut\n");
}

TEST_F(Artifacts, AKilledCompileHarmsNothingAndIsCleanedUp) {
  compile(scaled_by(2), {.output = out});
  const std::string target = target_with_compiler("kill -KILL $PPID");
  const std::string model = INGOT_SOURCE_DIR "/examples/digits/model.onnx";
  EXPECT_NE(
      shell(folder.path(), shell_text({"ingot", "compile", model, "-o", out, "--target", target}))
          .status,
      0);
  EXPECT_EQ(factor_of(Model(out)), 2);
  EXPECT_THAT(listing(), HasSubstr(".ingot-staging-"));
  compile(scaled_by(3), {.output = out});
  EXPECT_EQ(listing(), "it's öut\n");
}

TEST_F(Artifacts, NamesFromAModelStayText) {
  const std::string name = "a\"b\\\n#error */ /* ?\?/ %s `é` \\";
  Graph g;
  g.set_origins({name});
  g.output("y", select(g.input(name, {g.dim(name), 2}), 0, 0) * 7);
  EXPECT_EQ(factor_of(compile(g, {.output = out}).load(), name), 7);
  EXPECT_EQ(shell(out, "cc -Wall -Werror -fsyntax-only -x c model.h").err, "");
  EXPECT_REFUSED(compile(g, {.output = out, .name = "my model"}), "cannot prefix C symbols");
}

TEST_F(Artifacts, ADamagedOrNewerOneIsRefused) {
  compile(scaled_by(2), {.output = out});
  shell(out, "head -c 5000 libmodel.so > cut && mv cut libmodel.so");
  EXPECT_REFUSED(Model{out}, "truncated");
  shell(out, R"(sed -i 's/"format_version": 1/"format_version": 2/' manifest.json)");
  EXPECT_REFUSED(Model{out}, "format version 2");
  EXPECT_REFUSED(Model{folder.path()}, "it has no manifest.json");
}

TEST_F(Artifacts, DumpsEachPassAlsoIntoItsOwnFolder) {
  compile(scaled_by(2), {.output = out, .dump_passes = out / "passes"});
  EXPECT_THAT(read_file(out / "passes/00-input.txt"), HasSubstr("%0: f32[n, 2] = input<'x'>"));
  EXPECT_THAT(shell(out, "ls passes").out, testing::ContainsRegex("[0-9]+-fuse_epilogues.dot"));
}

}  // namespace
}  // namespace ingot::test
