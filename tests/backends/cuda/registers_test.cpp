// This needs nvcc, but no GPU.
#include "artifact/build/process.h"
#include "graph/embedded_files.h"
#include "ops/ops.h"
#include "targets/targets.h"
#include "tests/backends/cuda/gpu_model.h"
#include "tests/support/cases.h"

namespace ingot::gpu {
namespace {

Graph main_kernels() {
  Graph g;
  const auto input = [&](const Shape& shape) {
    return g.input(fmt::format("x{}", g.inputs().size()), shape, DType::f16);
  };
  const auto weight = [&](const Extents& shape) { return g.constant(Tensor(DType::f16, shape)); };
  const Value heads = input({64, 12, 128, 64}),
              images = to_channels_first(input({64, 14, 14, 256}));
  g.output("wide", gelu(linear(input({8192, 768}), weight({3072, 768}), weight({3072}))));
  g.output("split", matmul(input({128, 3072}), weight({3072, 768})) + input({128, 768}));
  g.output("patches",
           to_channels_last(relu(conv(images, weight({256, 256, 3, 3}), {}, {.padding = {1}}))));
  const Value normed =
      layer_norm(matmul(input({8192, 768}), weight({768, 768})), weight({768}), weight({768}));
  const Value hidden = gelu(linear(normed, weight({3072, 768}), weight({3072})));
  g.output("around norms",
           matmul(layer_norm(linear(hidden, weight({768, 3072}), weight({768})) + normed),
                  weight({768, 2304})));
  g.output("of two inputs", matmul(input({4096, 1024}), input({1024, 4096})));
  g.output("chain", matmul(relu(matmul(input({64, 48}), weight({48, 256}))), weight({256, 128})));
  g.output("attention", attention(heads, heads, heads));
  const Value long_heads = input({8, 2048, 128});
  g.output("causal", attention(long_heads, long_heads, long_heads, {.causal = true}));
  return g;
}

// Any two kernels may come to share a file.
TEST(CudaHeaders, AllGoTogether) {
  if (const std::string reason = test::missing_toolchain("nvidia-h100"); !reason.empty())
    GTEST_SKIP() << reason;
  const TemporaryFolder folder;
  std::string includes;
  for (const auto& [path, text] : embedded_files()) {
    fs::create_directories((folder.path() / path).parent_path());
    write_file(folder.path() / path, text);
    if (path.ends_with(".cuh")) includes += fmt::format("#include \"{}\"\n", path);
  }
  write_file(folder.path() / "all.cu", includes);
  EXPECT_NO_THROW(run_command({"nvcc", "-std=c++20", "-ptx", "-arch=compute_90a", "-I.", "all.cu"},
                              folder.path()));
}

TEST(CudaRegisters, TheMainKernelsDoNotSpill) {
  if (const std::string reason = test::missing_toolchain("nvidia-h100"); !reason.empty())
    GTEST_SKIP() << reason;
  DeviceProfile profile = find_target("nvidia-h100");
  profile.toolchain.kernel_flags = {"-Xptxas=--warn-on-spills,--warning-as-error"};
  EXPECT_NO_THROW(Build(main_kernels(), profile));
}

}  // namespace
}  // namespace ingot::gpu
