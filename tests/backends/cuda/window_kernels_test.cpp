// Convolution and pooling.
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaWindows : public KernelTest {
 protected:
  /// Channels-last in memory, as they are inside a network.
  Value images(const Shape& shape) { return to_channels_first(input(shape)); }
};
INGOT_IN_EACH_FLOAT_TYPE(CudaWindows);

TEST_P(CudaWindows, ConvolutionsAsProducts) {
  const Value x = images({m, 9, 11, 48});
  output("3x3",
         to_channels_last(relu(conv(x, weight({72, 48, 3, 3}), weight({72}), {.padding = {1}}))));
  output("1x1", conv(x, weight({64, 48, 1, 1}), {}, {.stride = {2}}));
  output("groups", conv(x, weight({48, 16, 3, 2}), weight({48}), {.dilation = {2}, .groups = 3}));
  output("1x1 groups", conv(x, weight({24, 12, 1, 1}), {}, {.groups = 4}));
  output("stem",
         conv(input({m, 3, 18, 18}), weight({64, 3, 7, 7}), {}, {.stride = {2}, .padding = {3}}));
  output("long", conv(images({m, 4, 4, 256}), weight({32, 256, 3, 3}), {}, {.padding = {1}}));
  check(sizes_of({{0, 0, 0}, {1, 0, 0}, {3, 0, 0}, {20, 0, 0}}));
}

TEST_P(CudaWindows, ConvolutionsThroughTheCopyEngine) {
  profile.workers = 2;
  if (GetParam() != DType::f32) reached_configs = {".tile_m = 128"};
  const Value x = images({m, n, 23, 128});
  output("3x3", to_channels_last(conv(x, weight({128, 128, 3, 3}), {}, {.padding = {1}})));
  output("uneven", conv(slice(x, 1, 64, 128), weight({136, 64, 2, 3}), {},
                        {.stride = {2, 3}, .padding = {0, 3, 2, 1}, .dilation = {3, 2}}));
  output("few outputs", conv(x, weight({3, 128, 3, 3}), {}, {.stride = {1, 2}}));
  check(sizes_of({{1, 4, 0}, {1, 50, 0}, {9, 13, 0}}));
}

TEST_P(CudaWindows, ConvolutionsOfDynamicImages) {
  output("1-D",
         conv(images({m, n, 16}), weight({24, 16, 5}), {}, {.stride = {2}, .padding = {3, 2}}));
  output("3-D", conv(images({m, 3, n, k, 8}), weight({16, 8, 2, 3, 3}), {}, {.padding = {1}}));
  output("given weights", conv(input({m, 5, n, k}), input({7, 5, 3, 3}), {}, {.padding = {1}}));
  check(sizes_of({{1, 1, 1}, {2, 5, 9}, {3, 30, 7}}));
}

TEST_P(CudaWindows, DirectConvolutions) {
  const Value x = images({m, n, 7, 24});
  const ConvOptions depthwise{.padding = {2}, .groups = 24};
  output("3x3", to_channels_last(conv(x, weight({24, 1, 3, 3}), weight({24}), depthwise)));
  output("5x5 given", conv(x, input({24, 1, 5, 5}), {}, depthwise));
  output("multiplier", to_channels_last(conv(x, weight({48, 1, 3, 3}), {}, depthwise)));
  output("pairs", conv(x, weight({36, 2, 1, 3}), {}, {.groups = 12}));
  output("channels first",
         conv(input({m, 5, n}), weight({5, 1, 3}), {}, {.padding = {1}, .groups = 5}));
  check(sizes_of({{0, 3, 0}, {1, 1, 0}, {3, 20, 0}}));
}

TEST_P(CudaWindows, Pools) {
  const PoolOptions overhanging{.stride = {2}, .padding = {1}, .ceil_mode = true};
  for (const Value x : {images({m, n, 8, 16}), input({m, 3, n, 8})}) {
    output("max", to_channels_last(max_pool(x, {3}, overhanging)));
    output("padded average", avg_pool(x, {3}, overhanging));
    output("average", avg_pool(x, {3, 4}, {.padding = {1}, .count_include_pad = false}));
    output("unpadded", max_pool(x, {2}));
  }
  check(sizes_of({{0, 3, 0}, {1, 2, 0}, {3, 21, 0}}));
}

}  // namespace
}  // namespace ingot::gpu
