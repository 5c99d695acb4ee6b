#include "profiler/report/roofline.h"

#include <gtest/gtest.h>

#include "profiler/blas_baseline.h"
#include "profiler/ceilings.h"
#include "profiler/report/dataflow.h"
#include "targets/targets.h"
#include "tests/support/errors.h"

namespace ingot::profiling {
namespace {

/// A million FLOPs take 10 us, and a million bytes 100 us.
constexpr Ceilings ceilings{100, 100, 10, 1 << 20, 0.1};

TEST(Roofline, NamesTheLongerFloor) {
  const Verdict product = judge({1e6, 1e4, 100}, 20, ceilings);
  EXPECT_EQ(product.bound, Bound::compute);
  EXPECT_DOUBLE_EQ(*product.of_ceiling, 0.5);
  const Verdict sum = judge({1e6, 1e6, 100}, 125, ceilings);
  EXPECT_EQ(sum.bound, Bound::memory);
  EXPECT_DOUBLE_EQ(*sum.of_ceiling, 0.8);
  EXPECT_EQ(judge({10, 40, 100}, 0.05, ceilings).bound, Bound::latency);
}

TEST(Roofline, GivesNoCreditForDataInCache) {
  for (const Verdict& verdict :
       {judge({1e6, 1e6, 100}, 40, ceilings), judge({1e6, 1e6, 100, true}, 125, ceilings)}) {
    EXPECT_EQ(verdict.bound, Bound::cache);
    EXPECT_DOUBLE_EQ(verdict.floor, 10);
    EXPECT_FALSE(verdict.of_ceiling);
  }
  const Verdict busy = judge({1e6, 1e6, 100}, 12.5, ceilings);
  EXPECT_TRUE(busy.is_in_cache);
  EXPECT_EQ(busy.bound, Bound::compute);
  EXPECT_DOUBLE_EQ(*busy.of_ceiling, 0.8);
}

TEST(Roofline, SaysNothingWithoutCeilingsOrTime) {
  EXPECT_EQ(judge({1e6, 1e6, 0}, 40, {}).bound, Bound::unknown);
  EXPECT_FALSE(judge({1e6, 1e6, 100}, 0, ceilings).of_ceiling);
}

TEST(Roofline, ARunTouchesEachWeightOnceAndFewRowsOfATable) {
  Manifest manifest;
  manifest.weight_bytes = 1'003'000;
  const auto add_step = [&](int64_t bytes, const std::string& weight) {
    Manifest::Step& step = manifest.steps.emplace_back();
    step.bytes = bytes;
    step.reads = {weight};
  };
  add_step(50, "weight 0");
  add_step(1100, "weight 1000000");
  add_step(1100, "weight 1000000");
  add_step(2100, "weight 1001000");
  EXPECT_EQ(touched_bytes(manifest, {}), 3050);
}

TEST(Ceilings, ArePerCoreOnACpu) {
  DeviceProfile cpu = find_target("portable");
  cpu.peak_gflops = 30;
  cpu.peak_gbytes_per_second = 7;
  EXPECT_EQ(ceilings_of(cpu, 3).gflops, 90);
  EXPECT_EQ(ceilings_of(cpu, 3).gbytes_per_second, 21);
}

TEST(Ceilings, LeaveTheTensorCoresToHalfProducts) {
  const DeviceProfile gpu = find_target("nvidia-h100");
  const Ceilings h100 = ceilings_of(gpu, 16);
  Manifest::Step step;
  step.arithmetic = DType::f16;
  EXPECT_EQ(h100.gflops_for(step), gpu.peak_gflops);
  step.arithmetic = DType::f32;
  EXPECT_LT(h100.gflops_for(step), gpu.peak_gflops / 10);
}

TEST(Ceilings, AreMeasuredOnceAndKept) {
  const TemporaryFolder cache;
  const DeviceProfile first = with_cached_peak(find_target("portable"), cache.path());
  EXPECT_GT(first.peak_gflops, 0);
  EXPECT_GT(first.peak_gbytes_per_second, 0);
  const fs::path entry = fs::directory_iterator(cache.path())->path();
  BuildCache(cache.path()).store(entry.filename(), "12.5 3.5");
  EXPECT_EQ(with_cached_peak(find_target("portable"), cache.path()).peak_gflops, 12.5);
}

TEST(Ceilings, AreNotMeasuredOnAGpu) {
  EXPECT_REFUSED(with_measured_peak(find_target("nvidia-h100")), "only a CPU is measured");
}

TEST(OpenBlas, TimesAnyProductThatHasWork) {
  EXPECT_GT(time_openblas(2, 5, 7, 3, 1, 0), 0);
  EXPECT_GT(time_openblas(1, 1, 7, 3, 1, 0), 0);
  EXPECT_GT(time_openblas(1, 5, 1, 3, 2, 0), 0);
  EXPECT_EQ(time_openblas(1, 0, 7, 3, 1, 0), 0);
}

}  // namespace
}  // namespace ingot::profiling
