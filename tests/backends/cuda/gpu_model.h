// Compiles a graph for the GPU, and runs it with control over where its tensors lie.
#pragma once

#include <gtest/gtest.h>

#include "artifact/session.h"
#include "compiler/compile.h"
#include "tests/support/closeness.h"
#include "tests/support/targets.h"

/// Ends a test that cannot run here. Among the long tests, the Build is made first.
#define INGOT_REQUIRE_GPU(...)                                               \
  if (!::ingot::test::has_gpu()) {                                           \
    if (::ingot::test::wants_long_tests()) ::ingot::gpu::Build{__VA_ARGS__}; \
    GTEST_SKIP() << "there is no NVIDIA driver";                             \
  }

namespace ingot::gpu {

/// The H100, said to have few multiprocessors so that small tensors reach every kernel.
/// INGOT_TEST_CARD names another profile, whose kernels then run on the H100.
DeviceProfile small_h100();

struct Build {
  explicit Build(const Graph& graph, const DeviceProfile& profile = small_h100());

  fs::path artifact() const { return folder.path() / "artifact"; }

  TemporaryFolder folder;
};

/// Seeded. Floats are multiples of 1/8 from -4 to 4 and integers are from -4 to 4, so ties abound.
NamedTensors random_inputs(const Graph& graph, const Sizes& sizes, unsigned seed = 1);

/// Inputs and outputs on the device, each `shift` elements past an aligned address and at the very
/// end of its allocation. The outputs start with all bits set.
class Tensors {
 public:
  Tensors(const Session& session, NamedTensors inputs, int shift = 0);

  const ingot_input* inputs() const { return inputs_.data(); }
  const ingot_output* outputs() const { return outputs_.data(); }
  void run() const { session_.call(session_.api().run, inputs(), outputs()); }
  NamedTensors read_outputs() const;

 private:
  void* upload(const Tensor& tensor, int shift);

  const Session& session_;
  NamedTensors host_inputs_, blank_outputs_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<ingot_input> inputs_;
  std::vector<ingot_output> outputs_;
};

}  // namespace ingot::gpu
