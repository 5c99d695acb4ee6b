// Huge files, odd paths, full disks, kills and compiles that meet.
#include "tests/cli/with_digits.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

class HardTimes : public WithDigits {
 protected:
  void refuses_in_a_gigabyte(const std::string& file, const std::string& content,
                             const std::string& cause) const {
    write_file(folder.path() / file, content);
    fails("ulimit -v 1000000 && ingot compile " + file + " -o out", 1, cause);
    EXPECT_FALSE(fs::exists(folder.path() / "out"));
  }

  static std::string repeated(std::string_view text, int count) {
    return fmt::to_string(fmt::join(std::vector(count, text), ""));
  }

  /// A model whose graph is this many empty entries of one field.
  static std::string onnx_of(char field_tag, int count) {
    std::string file = ":";
    for (size_t rest = 2 * static_cast<size_t>(count); rest > 0; rest >>= 7)
      file += static_cast<char>(rest % 128 + (rest >= 128 ? 128 : 0));
    return file + repeated(std::string{field_tag, 0}, count);
  }
};

TEST_F(HardTimes, WhatIsPastALimitIsRefusedInLittleMemory) {
#ifdef INGOT_SANITIZE
  GTEST_SKIP() << "ASan takes terabytes of address space";
#endif
  refuses_in_a_gigabyte("x.onnx", onnx_of(0x0a, 10'000'000), "more than 250000 nodes");
  refuses_in_a_gigabyte("x.onnx", onnx_of(0x2a, 10'000'000), "more than 1000000 tensors");
  refuses_in_a_gigabyte("x.yaml", "a: [" + repeated("1,", 3'000'000) + "]", "at most 4 MiB");
  refuses_in_a_gigabyte("x.yaml", repeated("[", 4'000'000), "nested more than 32 levels");
  refuses_in_a_gigabyte("x.yaml", repeated("- ", 2'000'000), "nested more than 32 levels");
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 28; ++i) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  refuses_in_a_gigabyte("x.yaml", laughs, "aliases expand to too many nodes");
  const auto with_shape = [](const std::string& sizes) {
    return "{version: 1, inputs: {x: {shape: [" + sizes + "]}}, outputs: x}";
  };
  refuses_in_a_gigabyte("x.yaml", with_shape(repeated("1,", 13)), "limit");
  refuses_in_a_gigabyte("x.yaml", with_shape("16777216, 16777217"), "2^48");
}

TEST_F(HardTimes, NothingHangsInASmallAddressSpace) {
#ifdef INGOT_SANITIZE
  GTEST_SKIP() << "ASan takes terabytes of address space";
#endif
  succeeds(R"(set -e; ingot compile digits/model.onnx -o out; ingot profile out --seconds 0
ulimit -v 120000
timeout 60 ingot --version
timeout 60 ingot verify digits/model.onnx out --dim batch=300
timeout 60 ingot profile out --seconds 0 --threads 2)");
}

TEST_F(HardTimes, PathsMayHoldSpacesQuotesAndAccents) {
  succeeds(R"sh(d='é "a" $(b) `c` it'\''s; -d' && mv digits "$d" && mkdir "$d/tmp" &&
export INGOT_CACHE_DIR="$PWD/$d/cache" TMPDIR="$PWD/$d/tmp" && ingot targets portable > "$d/mine.yaml" &&
ingot compile "$d/model.yaml" -o "$d/out" --target "$d/mine.yaml" --weights external --static --dump-passes "$d/passes" &&
ingot verify "$d/model.onnx" "$d/out" --inputs "$d/inputs" &&
ingot run "$d/out" --inputs "$d/inputs" --outputs "$d/answers" && test -s "$d/answers/digit.npy")sh");
}

TEST_F(HardTimes, AFullDiskLeavesTheOldArtifact) {
  INGOT_LONG_TEST();
  if (shell(folder.path(), "mkdir disk && unshare -Urm mount -t tmpfs none disk").status != 0)
    GTEST_SKIP() << "this user cannot mount a small disk";
  // With ever more room, the compile fails ever later. Then the cache is on that disk too.
  write_file(folder.path() / "fill.sh", R"(set -e
mount -t tmpfs -o size=4m none disk
ingot compile digits/model.onnx -o disk/out && cp -r disk/out old
for room in $(seq 0 40 4000); do
  cat /dev/zero > disk/filler 2>/dev/null || truncate -s -${room}K disk/filler
  ingot compile digits/model.onnx -o disk/out --name new 2> error && break
  grep -q 'No space left on device' error || { cat error >&2; exit 1; }
  diff -r old disk/out
  test "`ls -A disk | xargs`" = 'filler out'
  echo refused
done
ingot verify digits/model.onnx disk/out && test -e disk/out/libnew.so
export INGOT_CACHE_DIR=$PWD/disk/cache
cat /dev/zero >> disk/filler 2>/dev/null || truncate -s -20K disk/filler
ingot compile digits/model.onnx -o first 2> error && grep -q 'cache is not kept' error
rm disk/filler
ingot compile digits/model.onnx -o second && cmp first/libmodel.so second/libmodel.so
)");
  EXPECT_THAT(succeeds("unshare -Urm sh fill.sh"), HasSubstr(repeated("refused\n", 8)));
}

TEST_F(HardTimes, AKillAtAnyMomentLeavesAWholeArtifactAndASoundCache) {
  // A first round finds nothing in the cache, and the later ones spend their time writing files.
  succeeds(R"(set -e; export INGOT_CACHE_DIR=$PWD/cache
for wait in 0.01 0.05 0.1 0.2 0.3 0.5 0.7; do
  timeout -s KILL $wait ingot compile digits/model.onnx -o out || true
  test ! -e out || ingot verify digits/model.onnx out
done
ingot compile digits/model.onnx -o out
for wait in $(seq 0.004 0.003 0.1); do
  timeout -s KILL $wait ingot compile digits/model.onnx -o out || true
  ingot verify digits/model.onnx out
done
touch -c -d '1 hour ago' .ingot-staging-*)");
  EXPECT_EQ(succeeds("ingot compile -q digits/model.onnx -o out > /dev/null && ls -A"),
            "cache\ndigits\nout\n");
}

TEST_F(HardTimes, CompilesShareACacheAndAFolder) {
  succeeds(R"(set -e; export INGOT_CACHE_DIR=$PWD/cache
for round in 1 2 3 4 5 6; do
  rm -rf new; jobs=
  for name in a b; do
    ingot compile digits/model.onnx -o out --name $name & jobs="$jobs $!"
    test $round = 1 || { ingot compile digits/model.onnx -o new --name $name & jobs="$jobs $!"; }
  done
  for job in $jobs; do wait $job; done
  ingot verify digits/model.onnx out
  test $(ls out/lib* | wc -l) = 1
done)");
  EXPECT_EQ(succeeds("ls -A"), "cache\ndigits\nnew\nout\n");
}

TEST_F(HardTimes, ALauncherStartsEachCompiler) {
  succeeds(
      R"(printf '#!/bin/sh\necho "$1" >> "${0%%/*}/log"; shift; exec "$@"\n' > launcher && chmod +x launcher &&
INGOT_CACHE_DIR=cache CMAKE_CXX_COMPILER_LAUNCHER="$PWD/launcher;its argument" ingot compile digits/model.onnx -o out)");
  EXPECT_THAT(succeeds("ingot verify digits/model.onnx out > /dev/null && cat log"),
              HasSubstr(repeated("its argument\n", 5)));
  fails(
      "INGOT_CACHE_DIR=other INGOT_COMPILER_LAUNCHER=no-such-cache ingot compile digits/model.onnx "
      "-o out",
      1, "the program 'no-such-cache' was not found");
}

}  // namespace
}  // namespace ingot::test
