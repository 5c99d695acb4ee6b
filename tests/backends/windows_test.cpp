#include <gmock/gmock.h>

#include <cmath>

#include "backends/backend.h"
#include "backends/cpu/conv_configs.h"
#include "passes/pipeline.h"
#include "plan/planner.h"
#include "targets/targets.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class Windows : public OnEachTarget {
 protected:
  /// Images that lie channels-last in memory, as they do inside a network.
  Value pixels(const Shape& shape, DType dtype = DType::f32, const Fill& fill = normal()) {
    Shape stored = shape;
    std::rotate(stored.begin() + 1, stored.begin() + 2, stored.end());
    return to_channels_first(c.input(stored, dtype, fill));
  }

  Value layer(Value x, int64_t outputs, Extents taps, const ConvOptions& options = {}) {
    taps.insert(taps.begin(), x.size(1).value() / options.groups);
    const double deviation = 1 / std::sqrt(element_count(taps) + 1);
    taps.insert(taps.begin(), outputs);
    return conv(x, c.weight(taps, x.dtype(), normal(0, deviation)), c.weight({outputs}, x.dtype()),
                options);
  }

  /// The result stays channels-last, so that the kernel itself writes between the fences.
  void check(const std::string& name, Value y) { c.check(name, to_channels_last(y)); }

  Cases c;
};
INGOT_ON_EACH_FULL_TARGET(Windows);

const Fill with_nan_and_infinity =
    sometimes(NAN, 9000, sometimes(INFINITY, 3000, sometimes(-HUGE_VAL, 3000, normal())));

TEST_P(Windows, GatheredPatches) {
  const Dim n = c.dim({1, 0, 2, 3, 1, 1}), h = c.dim({1, 4, 7, 12, 41, 2}),
            w = c.dim({1, 5, 9, 3, 70, 33});
  check("planar stem", relu(layer(c.input({n, 3, h, w}), 64, {7, 7}, {{2}, {3}})));
  check("interleaved stem", layer(pixels({n, 3, h, w}), 85, {3, 3}, {{2}, {0, 0, 2, 2}}));
  check("dilated", layer(pixels({n, 19, h, w}), 23, {2, 3}, {{1, 2}, {1, 4}, {2, 3}}));
  check("groups", layer(pixels({n, 18, h, w}), 57, {3, 3}, {.padding = {1}, .groups = 3}));
  check("channel multiplier", layer(pixels({n, 3, h, w}), 9, {3, 1}, {{}, {1, 0}, {}, 3}));
  check("several blocks of terms", layer(pixels({n, 200, h, 4}), 56, {3, 3}, {{2}, {1}}));
  check("one pixel of many terms", layer(pixels({n, 1553, 1}), 3, {2}, {.padding = {1, 0}}));
  check("several blocks of panels", layer(pixels({n, 3, h, 3}), 700, {1, 1}, {{3}, {2}}));
  check("volume",
        layer(c.input({n, 5, 3, h, 5}, DType::bf16), 40, {2, 3, 2}, {{1, 2, 1}, {1}, {2, 1, 1}}));
  check("no channels", layer(pixels({n, 0, h, w}), 5, {3, 3}, {.padding = {1}}));
  check("f16", layer(pixels({n, 12, h, w}, DType::f16), 20, {3, 3}, {{2}, {1}}));
  check("given weights", conv(c.input({n, 4, h, w}), c.input({38, 2, 3, 2}), {}, {{}, {1}, {}, 2}));
  check("mostly padding", layer(c.input({n, 66, 5, 25}), 42, {3, 3}, {{1, 2}, {4, 9}, {4, 9}, 2}));
  check("mostly padding, f16", layer(c.input({n, 32, 29}, DType::f16), 20, {3}, {{}, {40}, {40}}));
  c.check("audio, channels-first",
          gelu(layer(c.input({n, 20, w}), 32, {5}, {{2}, {floor_div(h, 2), 4}})));
  c.run(GetParam());
}

TEST_P(Windows, ImagesOfBytes) {
  if (find_target(GetParam()).backend == "triton") GTEST_SKIP() << "Triton refuses u8";
  const Dim n = c.dim({1, 0, 2, 1}), h = c.dim({1, 4, 7, 20}), w = c.dim({1, 5, 9, 83});
  const auto normalised = [&](Value bytes, DType dtype = DType::f32) {
    return cast((cast(bytes, DType::f32) / 255 - c.weight({bytes.size(1).value(), 1, 1})) * 4,
                dtype);
  };
  const Fill any = integers(0, 255);
  const auto planar = [&](int64_t channels) {
    return c.input({n, channels, h, w}, DType::u8, any);
  };
  const auto interleaved = [&](int64_t channels) {
    return pixels({n, channels, h, w}, DType::u8, any);
  };
  check("patches of planes", layer(normalised(planar(4)), 64, {7, 7}, {{2}, {3}}));
  check("patches of pixels", layer(normalised(interleaved(3)), 64, {7, 7}, {{2}, {3}}));
  check("dilated, f16", layer(normalised(interleaved(3), DType::f16), 90, {3, 3}, {{}, {2}, {2}}));
  check("direct", layer(normalised(interleaved(3)), 16, {3, 3}, {{2}, {1}}));
  c.check("planes", layer(normalised(planar(1)), 2, {3, 3}, {{}, {1}}));
  c.run(GetParam());
}

TEST_P(Windows, ConvolutionsThatAreProducts) {
  const Dim n = c.dim({1, 0, 3}), h = c.dim({4, 5, 23});
  check("strided", layer(pixels({n, 8, h, 7}), 16, {1, 1}, {.stride = {2}}));
  check("patches", layer(c.input({n, 3, h, 9}), 24, {4, 4}, {.stride = {4}}));
  c.check("channels-first", relu(layer(c.input({n, 20, h, 17}), 19, {1, 1})));
  c.run(GetParam());
}

TEST_P(Windows, WinogradAtRaggedSizes) {
  const Dim n = c.dim({1, 0, 2, 1, 3, 1}), h = c.dim({1, 4, 7, 14, 30, 5}),
            w = c.dim({1, 5, 9, 16, 37, 2});
  const ConvOptions same{.padding = {1}};
  const Value x = pixels({n, 32, h, w});
  check("residual", relu(layer(x, 32, {3, 3}, same) + x));
  check("ragged outputs", layer(c.input({n, 16, h, w}), 37, {3, 3}, {.padding = {2, 0, 0, 3}}));
  check("several blocks of panels", layer(pixels({n, 64, 14, 13}), 200, {3, 3}, same));
  check("small tiles", layer(pixels({n, 64, 7, 7}), 96, {3, 3}, same));
  check("smallest tiles", layer(pixels({n, 112, 6, 8}), 64, {3, 3}));
  check("audio", layer(pixels({n, 48, w}), 48, {3}, same));
  check("column", layer(pixels({n, 48, h, w}), 48, {3, 1}, {.padding = {1, 0}}));
  check("f16", layer(pixels({n, 32, h, w}, DType::f16), 32, {3, 3}, same));
  check("offset", layer(pixels({n, 32, h, w}, DType::f32, normal(30, 1)), 32, {3, 3}, same));
  check("not finite",
        layer(pixels({n, 16, h, w}, DType::f32, with_nan_and_infinity), 20, {3, 3}, same));
  c.run(GetParam());
}

TEST_P(Windows, FewInputsInEachGroup) {
  const Dim n = c.dim({1, 0, 2, 3, 1}), h = c.dim({1, 4, 7, 3, 40}), w = c.dim({1, 5, 8, 17, 57});
  const auto grouped = [&](Value x, int64_t group, const Extents& taps, ConvOptions options) {
    options.groups = x.size(1).value() / group;
    return layer(x, x.size(1).value(), taps, options);
  };
  check("3x3", clamp(grouped(pixels({n, 32, h, w}), 1, {3, 3}, {.padding = {1}}), 0, 6));
  check("5x5 by 2", silu(grouped(pixels({n, 19, h, w}), 1, {5, 5}, {{2}, {2}})));
  check("7x7", grouped(pixels({n, 16, h, 7}), 1, {7, 7}, {.padding = {3}}));
  check("planar, dilated", grouped(c.input({n, 9, h, w}), 1, {3, 3}, {{}, {2}, {2}}));
  check("long", grouped(pixels({n, 9, w}), 1, {31}, {.padding = {30, 0}}));
  check("in two parts", grouped(pixels({n, 8, w}), 1, {10}, {{3}, {5}}));
  check("volume", grouped(pixels({n, 8, 2, h, 3}, DType::f16), 1, {3, 3, 3}, {.padding = {1}}));
  check("pairs", grouped(pixels({n, 10, h, w}), 2, {3, 3}, {{2}, {1}}));
  check("fours", grouped(pixels({n, 20, h, w}), 4, {3, 3}, {.padding = {1}}));
  check("doubled", layer(pixels({n, 11, h, w}), 22, {3, 3}, {.padding = {1}, .groups = 11}));
  check("stem", layer(c.input({n, 3, h, 23}), 21, {3, 3}, {{2}, {1}}));
  check("no pixels", layer(pixels({n, 2, 0, w}, DType::bf16), 9, {3, 1}, {{1, 5}, {2}}));
  check("eights", grouped(pixels({n, 16, h, w}), 8, {3, 3}, {.padding = {1}}));
  check("not finite", grouped(pixels({n, 8, h, w}, DType::f32, with_nan_and_infinity), 2, {3, 3},
                              {.padding = {1}}));
  check("infinite weights",
        conv(pixels({n, 8, h, w}),
             c.weight({8, 1, 3, 3}, DType::f32, sometimes(INFINITY, 20, normal())), {},
             {.padding = {1}, .groups = 8}));
  c.run(GetParam());
}

TEST_P(Windows, LanesOverPixels) {
  const Dim n = c.dim({1, 0, 2, 3, 1}), h = c.dim({1, 4, 7, 23, 9}),
            w = c.dim({2, 5, 17, 40, 1100});
  const Value x = c.input({n, 3, h, w});
  c.check("stem", relu(layer(x, 7, {3, 3}, {.padding = {1}})) * c.input({n, 7, 1, 1}));
  c.check("tripled by 2", layer(x, 9, {3, 5}, {{2}, {1, 2, 3, 4}, {}, 3}));
  c.check("audio", layer(c.input({n, 2, w}, DType::f16), 13, {5}, {{6}, {9}, {4}}));
  c.check("volume", layer(c.input({n, 1, 3, h, 18}), 2, {2, 2, 2}, {{1, 3, 2}, {1}, {2, 2, 1}}));
  check("few outputs",
        layer(pixels({n, 20, h, w}), 2, {3, 3}, {.padding = {1}}) + pixels({n, 2, h, w}));
  c.check("infinite weights",
          conv(x, c.weight({3, 1, 3, 3}, DType::f32, sometimes(INFINITY, 9, normal())), {},
               {.padding = {1}, .groups = 3}));
  c.check("max",
          max_pool(c.input({n, 5, h, w}, DType::f32, with_nan_and_infinity), {3}, {{2}, {1}}));
  c.check("average", avg_pool(x, {4, 5}, {.stride = {1, 3}, .padding = {2}, .ceil_mode = true}));
  check("empty windows",
        avg_pool(pixels({n, 2, h, w}), {2},
                 {.stride = {1}, .padding = {3}, .dilation = {3}, .count_include_pad = false}));
  c.run(GetParam());
}

TEST_P(Windows, Pools) {
  const Dim n = c.dim({1, 0, 2, 3, 1}), h = c.dim({1, 4, 7, 8, 40}), w = c.dim({2, 5, 8, 3, 57}),
            channels = c.dim({1, 8, 31, 33, 72});
  const Value x = pixels({n, channels, h, w}, DType::f32, normal(-3, 1));
  PoolOptions options{.stride = {2}, .padding = {1}, .ceil_mode = true};
  check("max", max_pool(x, {3}, {{2}, {1}}));
  check("max in ceil mode", max_pool(x, {2}, options));
  check("padded average", avg_pool(x, {3}, options) * 2);
  options.count_include_pad = false;
  check("average", avg_pool(x, {3}, options));
  options = {.stride = {1}, .padding = {3}, .dilation = {3}, .count_include_pad = false};
  check("max of empty windows", max_pool(x, {2}, options));
  check("average of empty windows", avg_pool(x, {2}, options));
  check("not finite", max_pool(pixels({n, 64, h, w}, DType::f32, with_nan_and_infinity), {1, 2}));
  check("f16", avg_pool(pixels({n, 12, w}, DType::f16), {2}));
  c.check("planar volume", max_pool(c.input({n, 3, 4, h, w}, DType::bf16), {2, 1, 2}));
  c.run(GetParam());
}

/// Which kernel the CPU's choices give a padded convolution.
std::string cpu_kernel(const Extents& images, int64_t outputs, const Extents& taps,
                       ConvOptions options = {}) {
  Graph g;
  options.padding = {taps[0] / 2};
  const Value weight =
      g.constant(Tensor(DType::f32, {outputs, images[1] / options.groups, taps[0], taps[1]}));
  g.output("y", conv(g.input("x", to_shape(images)), weight, {}, options));
  optimize(g, std::nullopt);
  const Plan plan = make_plan(g);
  const auto& task = std::get<ConvTask>(plan.steps.front().task);
  const DeviceProfile profile = find_target("x86-avx2");
  if (const auto winograd = cpu::winograd_config(task, profile))
    return fmt::format("{}x{}", winograd->height, winograd->width);
  return cpu::direct_config(task, profile) ? "direct" : "patches";
}

/// What the CPU's steps for `y` say of themselves, without the sizes.
std::vector<std::string> cpu_steps(Value y) {
  Graph& g = y.graph();
  g.output("y", y);
  optimize(g, std::nullopt);
  const DeviceProfile profile = find_target("x86-avx2");
  std::vector<std::string> steps;
  for (const Step& step : emit(make_plan(g, profile), profile).plan.steps)
    steps.push_back(step.call.config.substr(0, step.call.config.find_first_of(",0123456789")));
  return steps;
}

TEST(ConvChoices, ChannelsFirstResultsNeedNoSlowCopy) {
  using testing::ElementsAre;
  const auto steps = [](int64_t inputs, int64_t taps, int64_t dilation = 1) {
    Graph g;
    return cpu_steps(conv(g.input("x", {2, inputs, 32, 32}),
                          g.constant(Tensor(DType::f32, {32, inputs, taps, taps})), {},
                          {.padding = {taps / 2 * dilation}, .dilation = {dilation}}));
  };
  EXPECT_THAT(steps(3, 3), ElementsAre("planes"));
  EXPECT_THAT(steps(32, 1), ElementsAre("tile "));
  EXPECT_THAT(steps(32, 3), ElementsAre("Winograd ", "in turned tiles"));
  EXPECT_THAT(steps(32, 3, 12), ElementsAre("taps", "in turned tiles"));
  Graph g;
  EXPECT_THAT(cpu_steps(max_pool(g.input("x", {2, 64, 32, 32}), {2})), ElementsAre("planes"));
}

TEST(ConvChoices, WinogradTilesShrinkWithTheImage) {
  EXPECT_EQ(cpu_kernel({1, 64, 14, 14}, 64, {3, 3}), "4x4");
  EXPECT_EQ(cpu_kernel({1, 64, 7, 7}, 64, {3, 3}), "2x4");
  EXPECT_EQ(cpu_kernel({8, 64, 7, 7}, 64, {3, 3}), "4x4");
  EXPECT_EQ(cpu_kernel({1, 64, 4, 6}, 64, {3, 3}), "2x2");
  EXPECT_EQ(cpu_kernel({1, 64, 2, 2}, 64, {3, 3}), "patches");
}

TEST(ConvChoices, SpecialKernelsKeepToTheirLimits) {
  EXPECT_EQ(cpu_kernel({1, 16, 32, 32}, 32, {3, 3}), "4x4");
  EXPECT_EQ(cpu_kernel({1, 8, 32, 32}, 32, {3, 3}), "patches");
  EXPECT_EQ(cpu_kernel({1, 20, 32, 32}, 32, {3, 3}), "patches");
  EXPECT_EQ(cpu_kernel({1, 32, 32, 32}, 32, {3, 3}, {.stride = {2}}), "patches");
  EXPECT_EQ(cpu_kernel({1, 32, 32, 32}, 32, {3, 3}, {.dilation = {2}}), "patches");
  EXPECT_EQ(cpu_kernel({1, 32, 32, 32}, 32, {3, 3}, {.groups = 8}), "direct");
  EXPECT_EQ(cpu_kernel({1, 32, 32, 32}, 32, {3, 3}, {.groups = 2}), "direct");
  EXPECT_EQ(cpu_kernel({1, 48, 32, 32}, 48, {3, 3}, {.groups = 2}), "patches");
  EXPECT_EQ(cpu_kernel({1, 36, 32, 32}, 36, {3, 3}, {.groups = 12}), "patches");
  EXPECT_EQ(cpu_kernel({1, 32, 32, 32}, 64, {3, 3}, {.groups = 32}), "direct");
  EXPECT_EQ(cpu_kernel({1, 3, 32, 32}, 64, {3, 3}), "direct");
  EXPECT_EQ(cpu_kernel({1, 3, 32, 32}, 64, {7, 7}), "patches");
}

}  // namespace
}  // namespace ingot::test
