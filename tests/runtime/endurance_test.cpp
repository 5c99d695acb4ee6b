// The runtime under many threads, many loads, and too little memory.
#include <malloc.h>

#include "artifact/bound_call.h"
#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace {

/// Counts down with each allocation, and fails the one that finds it at 0.
thread_local int allocations_until_failure = -1;

}  // namespace

/// The runtime allocates through this alone, and a loaded library finds it before the C library's.
extern "C" int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  const int left = allocations_until_failure;
  if (left >= 0) --allocations_until_failure;
  if (left == 0) return ENOMEM;
  *memory = memalign(alignment, bytes);
  return *memory ? 0 : ENOMEM;
}

namespace ingot::test {
namespace {

class Endurance : public testing::Test {
 protected:
  /// Its largest runs are shared among threads in products, rows and a split sum.
  void compile_model(CompileOptions options = {}) const {
    std::mt19937 random;
    Graph g;
    const auto weight = [&](const Extents& shape) {
      return g.constant(random_tensor(shape, DType::f32, normal(0, 0.1), random));
    };
    const Value hidden =
        layer_norm(gelu(matmul(g.input("x", {g.dim("n"), 64}), weight({64, 200}))));
    g.output("y", softmax(matmul(hidden - mean(hidden * hidden), weight({200, 16}))));
    options.output = out;
    compile(g, options);
  }

  void expect_client_passes(const std::string& compiler, int runs, int threads) const {
    const Finished run =
        shell(out, fmt::format("{} -std=c++20 -O1 -I. {}/tests/runtime/clients/many_contexts.cpp "
                               "libmodel.a -o client && ./client {} {}",
                               compiler, INGOT_SOURCE_DIR, runs, threads));
    EXPECT_EQ(run.status, 0) << run.out << run.err;
  }

  void load_and_run() const {
    const Session session(out, {.threads = 2});
    const BoundCall call(session, {{"x", Tensor(DType::f32, {3, 64})}});
    call.run();
  }

  static int64_t heap_bytes() {
    return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  }

  TemporaryFolder folder;
  fs::path out = folder.path() / "model";
};

TEST_F(Endurance, EightContextsGiveTheSameBitsInFlatMemory) {
  compile_model({.static_library = true});
  expect_client_passes("c++", 100'000, 1);
}

TEST_F(Endurance, ThreadSanitizerFindsNoRace) {
  if (shell(folder.path(), "echo 'int main() {}' | clang++-19 -fsanitize=thread -xc++ - && ./a.out")
          .status != 0)
    GTEST_SKIP() << "Clang 19 with its sanitizers is not installed";
  DeviceProfile profile = find_target("portable");
  profile.toolchain.compiler = profile.toolchain.kernel_compiler = "clang++-19";
  profile.toolchain.flags = {"-fsanitize=thread", "-fno-sanitize-link-runtime", "-O1",
                             "-Wl,--warn-unresolved-symbols"};
  write_file(folder.path() / "tsan.yaml", to_yaml(profile));
  compile_model({.target = folder.path() / "tsan.yaml", .static_library = true});
  expect_client_passes("clang++-19 -fsanitize=thread", 160, 3);
}

TEST_F(Endurance, AThousandLoadsLeakNothing) {
  compile_model({.weights = WeightStorage::external});
  const auto resources = [] {
    const auto count = [](const char* path) {
      return std::ranges::distance(fs::directory_iterator(path));
    };
    return std::array{count("/proc/self/fd"), count("/proc/self/task"),
                      std::ranges::count(read_file("/proc/self/maps"), '\n')};
  };
  load_and_run();
  const auto before = resources();
  // The allocator's caches count as used, and fill now and then. A leak shows in every stretch.
  int64_t least_growth = INT64_MAX;
  for (int stretch = 0; stretch < 20; ++stretch) {
    const int64_t heap_before = heap_bytes();
    for (int i = 0; i < 50; ++i) load_and_run();
    least_growth = std::min(least_growth, heap_bytes() - heap_before);
  }
  EXPECT_LE(least_growth, 0);
  const auto after = resources();
  EXPECT_EQ(after[0], before[0]);
  EXPECT_EQ(after[1], before[1]);
  EXPECT_LT(after[2], before[2] + 100);
  EXPECT_THAT(read_file("/proc/self/maps"), testing::Not(testing::HasSubstr(out.string())));
}

TEST_F(Endurance, EachAllocationMayFail) {
  compile_model();
  int refusals = 0;
  for (bool has_run = false; !has_run;) {
    allocations_until_failure = refusals;
    try {
      load_and_run();
      has_run = true;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("no memory|cannot allocate|cannot start"));
      ++refusals;
    }
  }
  EXPECT_GE(std::exchange(allocations_until_failure, -1), 0) << "a failure went unreported";
  EXPECT_GE(refusals, 8);
}

TEST_F(Endurance, AContextOutlivesAWorkspaceThatIsTooLarge) {
  compile_model();
  const Session session(out, {});
  const Extents huge{int64_t{1} << 40, 64};
  const ingot_input input{nullptr, 2, huge.data()};
  EXPECT_EQ(session.api().reserve(session.context(), &input, nullptr), INGOT_OUT_OF_MEMORY);
  const BoundCall call(session, {{"x", Tensor(DType::f32, {3, 64})}});
  call.run();
  EXPECT_EQ(call.outputs().at("y").shape(), (Extents{3, 16}));
}

}  // namespace
}  // namespace ingot::test
