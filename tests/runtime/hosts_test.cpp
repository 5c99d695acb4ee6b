// What a host program may do around a context: fork, change its float mode, or live in a container.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>

#include "runtime/cpu/cores.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

/// Each output has work for several threads, and depends on the mode.
class Hosts : public testing::Test {
 protected:
  Hosts() {
    Graph g;
    const Extents shape{1 << 18};
    const Value x = g.input("x", to_shape(shape));
    g.output("third", x / 3);
    g.output("tiny", x * 1e-40);
    g.output("widened", cast(g.input("h", to_shape(shape), DType::f16), DType::f32));
    std::mt19937 random;
    inputs = {{"x", random_tensor(shape, DType::f32, normal(), random)},
              {"h", random_tensor(shape, DType::f16, uniform(1e-5, 5e-5), random)}};
    compile(g, {.target = "portable", .output = out});
  }

  std::unique_ptr<Model> load() const { return std::make_unique<Model>(out, LoadOptions{3}); }

  static int64_t thread_count() {
    return std::ranges::distance(fs::directory_iterator("/proc/self/task"));
  }

  static bool holds_in_a_child(const std::function<bool()>& check) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(check() ? 0 : 1);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  TemporaryFolder folder;
  fs::path out = folder.path() / "model";
  NamedTensors inputs;
};

TEST_F(Hosts, TheCallersFloatModeChangesNothingAndStays) {
  const auto early = load();
  const NamedTensors want = early->run(inputs);
  const Half subnormal{0x1f7};
  std::fenv_t usual;
  std::fegetenv(&usual);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  constexpr unsigned flushes_results_and_operands = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flushes_results_and_operands);
#endif
  const NamedTensors from_early = early->run(inputs), from_late = load()->run(inputs);
  const float widened = Tensor::of({}, std::vector{subnormal}).to_vector<float>()[0];
#ifdef __x86_64__
  EXPECT_EQ(__builtin_ia32_stmxcsr() & flushes_results_and_operands, flushes_results_and_operands);
#endif
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(&usual);
  EXPECT_TRUE(from_early == want);
  EXPECT_TRUE(from_late == want);
  EXPECT_EQ(widened, 0x1f7p-24F);
}

TEST_F(Hosts, AnInheritedContextWorksInAForkedChild) {
  std::unique_ptr<Model> inherited = load();
  const NamedTensors want = inherited->run(inputs);
  const auto runs_on_its_own_threads = [&] {
    return inherited->run(inputs) == want && thread_count() == 3;
  };
  EXPECT_TRUE(holds_in_a_child([&] {
    const bool passed = runs_on_its_own_threads() && holds_in_a_child(runs_on_its_own_threads);
    inherited.reset();
    return passed;
  }));
  EXPECT_TRUE(holds_in_a_child([&] {
    const auto own = load();
    inherited.reset();
    return own->run(inputs) == want;
  }));
  EXPECT_TRUE(inherited->run(inputs) == want);
}

int64_t quota_of(const std::string& list, const std::map<std::string, std::string>& files) {
  const TemporaryFolder mount;
  write_file(mount.path() / "list", list);
  for (const auto& [name, text] : files) {
    fs::create_directories((mount.path() / name).parent_path());
    write_file(mount.path() / name, text);
  }
  return cgroups::quota_in_cores((mount.path() / "list").c_str(), mount.path().c_str());
}

TEST(Cgroups, TheLeastQuotaOnTheWayUpCounts) {
  EXPECT_EQ(quota_of("0::/\n", {{"cpu.max", "200000 100000\n"}}), 2);
  EXPECT_EQ(quota_of("0::/\n", {{"cpu.max", "5000 100000\n"}}), 1);
  EXPECT_EQ(quota_of("0::/\n", {{"cpu.max", "max 100000\n"}}), INT_MAX);
  EXPECT_EQ(quota_of("0::/pod/app\n", {{"pod/app/cpu.max", "800000 100000\n"},
                                       {"pod/cpu.max", "250000 100000\n"},
                                       {"other/cpu.max", "100000 100000\n"}}),
            3);
  EXPECT_EQ(quota_of("no group\n", {}), INT_MAX);
}

TEST(Cgroups, Version1MayBeMountedAtTheContainersGroup) {
  const std::string list = "5:memory:/docker/1f\n4:cpu,cpuacct:/docker/1f\n0::/\n";
  const auto with_quota = [&](const std::string& quota) {
    return quota_of(list, {{"cpu,cpuacct/cpu.cfs_quota_us", quota},
                           {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(with_quota("400000\n"), 4);
  EXPECT_EQ(with_quota("-1\n"), INT_MAX);
}

}  // namespace
}  // namespace ingot::test
