#include "targets/this_gpu.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "graph/error.h"
#include "runtime/cuda/attributes.h"

namespace ingot {
namespace {

struct GpuFacts {
  int major = 0, minor = 0, multiprocessors = 0, shared_bytes = 0, l2_bytes = 0;
  std::array<char, 128> name{};
  bool has_driver = false;
  int status = 0;  ///< Of the driver's first call that failed.
};

GpuFacts ask_driver() {
  GpuFacts gpu;
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  gpu.has_driver = driver != nullptr;
  const auto call = [&]<class... Args>(const char* name, Args... args) {
    if (!driver || gpu.status != 0) return;
    const auto function = reinterpret_cast<int (*)(Args...)>(dlsym(driver, name));
    gpu.status = function ? function(args...) : -1;
  };
  int device = 0;
  call("cuInit", 0U);
  call("cuDeviceGet", &device, 0);
  call("cuDeviceGetName", gpu.name.data(), static_cast<int>(gpu.name.size()) - 1, device);
  for (const auto& [fact, attribute] : {std::pair{&gpu.major, rt::cuda::compute_capability_major},
                                        {&gpu.minor, rt::cuda::compute_capability_minor},
                                        {&gpu.multiprocessors, rt::cuda::multiprocessor_count},
                                        {&gpu.shared_bytes, rt::cuda::most_shared_bytes_in_block},
                                        {&gpu.l2_bytes, rt::cuda::l2_cache_bytes}})
    call("cuDeviceGetAttribute", fact, attribute, device);
  return gpu;
}

/// Once a process has started the driver, its forks, such as the tuner's, cannot use the GPU. So a
/// fork asks, unless this process has the driver already.
GpuFacts ask_without_starting_driver() {
  if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) return ask_driver();
  GpuFacts gpu;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail("cannot make a pipe to ask for this machine's GPU");
  const pid_t child = fork();
  if (child == 0) {
    gpu = ask_driver();
    _exit(write(ends[1], &gpu, sizeof gpu) == sizeof gpu ? 0 : 1);
  }
  close(ends[1]);
  const bool has_answered = read(ends[0], &gpu, sizeof gpu) == sizeof gpu;
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  if (!has_answered) fail("the process that asks the NVIDIA driver for the GPU gave no answer");
  return gpu;
}

}  // namespace

DeviceProfile this_gpu(const std::vector<DeviceProfile>& known) {
  const GpuFacts gpu = ask_without_starting_driver();
  if (!gpu.has_driver || gpu.status != 0) {
    std::vector<std::string> names;
    std::ranges::transform(known, std::back_inserter(names), &DeviceProfile::name);
    fail("the target 'cuda' is this machine's GPU, but {}; name the card instead: {}",
         gpu.has_driver ? fmt::format("the NVIDIA driver finds none (CUDA error {})", gpu.status)
                        : "there is no NVIDIA driver",
         fmt::join(names, ", "));
  }
  DeviceProfile profile = known.front();
  profile.name = "cuda";
  profile.description = fmt::format("this machine's GPU ({})", gpu.name.data());
  // Only Hopper has kernels that need instructions of its own.
  profile.instruction_set =
      fmt::format("sm_{}{}{}", gpu.major, gpu.minor, gpu.major == 9 ? "a" : "");
  profile.workers = gpu.multiprocessors;
  profile.gpu.shared_bytes = gpu.shared_bytes;
  profile.l2_bytes = gpu.l2_bytes;
  const auto same = std::ranges::find_if(known, [&](const DeviceProfile& card) {
    return card.instruction_set == profile.instruction_set && card.workers == profile.workers;
  });
  profile.peak_gflops = same == known.end() ? 0 : same->peak_gflops;
  profile.peak_gbytes_per_second = same == known.end() ? 0 : same->peak_gbytes_per_second;
  return profile;
}

}  // namespace ingot
