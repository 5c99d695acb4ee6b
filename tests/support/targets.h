// The targets that tests run on, and why one may be out of reach here.
#pragma once

#include <gtest/gtest.h>
#include <ingot/ingot.h>

namespace ingot::test {

/// The base of tests that run once per target.
class OnEachTarget : public testing::TestWithParam<std::string> {};

/// For what is too slow for every run of the suite.
inline bool wants_long_tests() { return std::getenv("INGOT_LONG_TESTS") != nullptr; }

/// The target itself, or a stand-in that emulates its intrinsics where only that runs here.
/// In a sanitized build, x86-avx2 is sanitized too.
std::string runnable(const std::string& target);

/// Whether this machine runs the target at full speed: its own best processor profile, or its GPU.
bool is_at_hand(const std::string& target);

/// Null if there is no NVIDIA driver.
void* driver_symbol(const char* name);
bool has_gpu();
bool has_triton();

/// Why nothing can be compiled for a target here; empty if it can.
std::string missing_toolchain(const std::string& target);
/// Why a compiled artifact cannot run here; empty if it can.
std::string reason_to_skip(const Artifact& artifact);

std::string target_test_name(const testing::TestParamInfo<std::string>& info);

}  // namespace ingot::test

#define INGOT_LONG_TEST_IF(condition) \
  if ((condition) && !::ingot::test::wants_long_tests()) GTEST_SKIP() << "a long test"
#define INGOT_LONG_TEST() INGOT_LONG_TEST_IF(true)

#define INGOT_CPU_TARGETS "x86-avx2", "portable", "x86-avx512", "arm-neoverse-n1", "spacemit-k1"
#define INGOT_ON_TARGETS(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), ingot::test::target_test_name)
/// Those that have a kernel for every op, and those that the Triton backend joins.
#define INGOT_ON_EACH_FULL_TARGET(suite) INGOT_ON_TARGETS(suite, INGOT_CPU_TARGETS, "nvidia-h100")
#define INGOT_ON_EACH_TARGET(suite) \
  INGOT_ON_TARGETS(suite, INGOT_CPU_TARGETS, "nvidia-h100", "ascend-910b", "triton-cuda")
