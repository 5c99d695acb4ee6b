#include "backends/backend.h"
#include "backends/cpu/gemm_configs.h"
#include "graph/files.h"
#include "ops/ops.h"
#include "plan/planner.h"
#include "runtime/cpu/thread_pool.h"
#include "targets/targets.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

std::string sample(const std::string& kind = "") {
  return read_file(INGOT_SOURCE_DIR "/tests/backends/samples/profile_v1" + kind + ".yaml");
}

DeviceProfile edited(const std::string& from, const std::string& to, const std::string& kind = "") {
  std::string text = sample(kind);
  return parse_profile(text.replace(text.find(from), from.size(), to));
}

TEST(Profiles, VersionOneOpensWhole) {
  const DeviceProfile profile = parse_profile(sample());
  EXPECT_EQ(profile.name, "my-server");
  EXPECT_EQ(profile.instruction_set, "avx2");
  EXPECT_EQ(profile.workers, 12);
  EXPECT_EQ(profile.l2_bytes, 1048576);
  EXPECT_EQ(profile.peak_gflops, 94.5);
  EXPECT_EQ(profile.toolchain.kernel_compiler, "c++");
  EXPECT_THAT(profile.toolchain.flags, testing::ElementsAre("-g"));
  EXPECT_THAT(profile.toolchain.kernel_flags, testing::ElementsAre("-mavx2", "-mfma", "-mf16c"));
}

TEST(Profiles, VersionOneOfOtherChipsOpensWhole) {
  const DeviceProfile rvv = parse_profile(sample("_rvv"));
  EXPECT_EQ(rvv.register_group, 2);
  EXPECT_EQ(rvv.vector_pipes, 1);
  EXPECT_EQ(rvv.toolchain.kernel_compiler, "clang++-19");
  EXPECT_EQ(rvv.emulator.at(2), "rv64,v=true,vlen=256,vext_spec=v1.0");
  const auto [device, matrix_workers, bytes, stages, alignment, max_grid, matrix_alignment] =
      parse_profile(sample("_triton")).triton;
  EXPECT_EQ(std::tie(device, matrix_workers, bytes, stages, alignment, max_grid),
            std::tuple("npu", 24, 196608, 2, 32, 65535));
}

TEST(Profiles, AGpuOfVersionOneGetsTheDefaultsAndMayNameOthers) {
  const auto config = [](const DeviceProfile& profile) {
    Graph g;
    g.output("y", matmul(g.input("a", {512, 1024}, DType::f16),
                         g.constant(Tensor(DType::f16, {1024, 512}))));
    return emit(make_plan(g, profile), profile).plan.steps.at(0).call.config;
  };
  const DeviceProfile old = parse_profile(sample("_cuda"));
  EXPECT_EQ(old.gpu.shared_bytes, 232448);
  EXPECT_THAT(config(old), testing::HasSubstr("Warpgroup"));
  EXPECT_EQ(to_yaml(old), to_yaml(find_target("nvidia-h100")));

  const auto with = [](const std::string& line) {
    return parse_profile(to_yaml(parse_profile(sample("_cuda") + line)));
  };
  EXPECT_THAT(config(with("features: {warpgroups: false}")),
              testing::Not(testing::HasSubstr("Warpgroup")));
  EXPECT_THAT(config(with("costs: {start: 1000}")), testing::HasSubstr("Narrow"));
  EXPECT_EQ(with("limits: {f32_lanes: 32}").f32_lanes(), 32);
  EXPECT_REFUSED(with("costs: {start: 0}"), "a cost is from");
  EXPECT_REFUSED(with("shared_bytes: 65536"), "give only one of them");
}

TEST(Profiles, KernelsFollowTheNumbers) {
  const auto config = [](const DeviceProfile& profile) {
    Graph g;
    g.output("y", matmul(g.input("a", {512, 4096}), g.input("b", {4096, 512})));
    return emit(make_plan(g), profile).plan.steps.at(0).call.config;
  };
  EXPECT_THAT(config(parse_profile(sample())), testing::StartsWith("tile 6x16,"));
  EXPECT_THAT(config(edited("registers: 16", "registers: 32")), testing::StartsWith("tile 6x32,"));
  EXPECT_THAT(config(edited("registers: 16", "registers: 12")), testing::StartsWith("tile 4x16,"));
  EXPECT_THAT(config(parse_profile(sample("_rvv"))), testing::StartsWith("tile 6x32,"));
  EXPECT_THAT(config(edited("bits: 256", "bits: 128", "_rvv")), testing::StartsWith("tile 6x16,"));
  const std::set<std::string> blockings{config(parse_profile(sample())),
                                        config(edited("49152", "8192")),
                                        config(edited("1048576", "131072"))};
  EXPECT_EQ(blockings.size(), 3);
}

TEST(Profiles, APanelFitsTheScratchWhateverTheCaches) {
  Graph g;
  g.output("y", matmul(g.input("a", {64, 2304}), g.input("b", {2304, 64})));
  DeviceProfile profile = find_target("x86-avx512");
  profile.l1_bytes = 768 << 10;
  const Plan plan = make_plan(g);
  const auto blocking = cpu::usual_blocking(std::get<ProductTask>(plan.steps[0].task), profile);
  EXPECT_LE(blocking.block_k * blocking.tile_n * 4, rt::ThreadPool::scratch_bytes / 2);
}

TEST(Profiles, EachBuiltInPrintsAndReadsBack) {
  EXPECT_THAT(builtin_targets(),
              testing::IsSupersetOf({"host", "portable", "x86-avx2", "nvidia-h100"}));
  for (const std::string& name : builtin_targets()) {
    const std::string text = to_yaml(find_target(name));
    EXPECT_EQ(parse_profile(text).name, name);
    EXPECT_EQ(to_yaml(parse_profile(text)), text);
  }
}

TEST(Profiles, MistakesAreNamedWithTheirLine) {
  EXPECT_REFUSED(edited("workers", "wokers"), "did you mean 'workers'");
  EXPECT_REFUSED(edited("workers: 12", "workers: 0"), "line 8: workers is 0");
  EXPECT_REFUSED(edited("set: avx2", "set: avx3"), "did you mean 'avx2'");
  EXPECT_REFUSED(edited("bits: 256", "bits: 512"), "avx2 has vectors of 256 bits");
  EXPECT_REFUSED(edited("group: 2", "group: 3", "_rvv"), "line 8: register_group is 3");
  EXPECT_REFUSED(edited("stages", "stagse", "_triton"), "did you mean 'stages'");
  EXPECT_REFUSED(edited("kernel_compiler: c++", "kernel_compiler:"), "line 14: 'kernel_compiler'");
  EXPECT_EQ(edited("a profile with every key", "").description, "");
  EXPECT_REFUSED(edited("version: 1", "version: 2"), "version 1, not 2");
  EXPECT_REFUSED(find_target("nvidia-h1000"), "did you mean 'nvidia-h100'");
}

}  // namespace
}  // namespace ingot
