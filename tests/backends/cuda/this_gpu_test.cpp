// `--target cuda`, with a stand-in for the driver.
#include <gmock/gmock.h>

#include "targets/device_profile.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

constexpr std::string_view driver_source = R"(
#include <stdlib.h>
#include <string.h>
extern "C" {
int cuInit(unsigned) { return getenv("NO_GPU") ? 100 : 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal; }
int cuDeviceGetName(char* name, int, int) { return !strcpy(name, "NVIDIA GeForce RTX 4070"); }
int cuDeviceGetAttribute(int* value, int which, int) {
  *value = which == 75 ? 8 : which == 76 ? 9 : which == 16 ? 46 : which == 97 ? 101376 : 36 << 20;
  return 0;
}
})";

TEST(ThisGpu, IsWhatTheDriverReports) {
  const TemporaryFolder folder;
  write_file(folder.path() / "driver.cpp", std::string(driver_source));
  ASSERT_EQ(shell(folder.path(), "c++ -shared -fPIC driver.cpp -o libcuda.so.1").err, "");
  const std::string command = "LD_LIBRARY_PATH=. ingot targets cuda";
  const DeviceProfile profile = parse_profile(shell(folder.path(), command).out);
  EXPECT_THAT(profile.description, testing::HasSubstr("RTX 4070"));
  EXPECT_EQ(profile.instruction_set, "sm_89");
  EXPECT_EQ(profile.workers, 46);
  EXPECT_EQ(profile.gpu.shared_bytes, 101376);
  EXPECT_EQ(profile.l2_bytes, 36 << 20);
  EXPECT_THAT(shell(folder.path(), "NO_GPU=1 " + command).err,
              testing::ContainsRegex("driver finds none .CUDA error 100.*nvidia-l4"));
}

}  // namespace
}  // namespace ingot::test
