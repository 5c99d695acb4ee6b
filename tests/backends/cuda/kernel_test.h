// The fixture of the kernels' tests: one graph of many outputs, in each float type.
#pragma once

#include <cmath>

#include "ops/ops.h"
#include "tests/backends/cuda/gpu_model.h"

#define INGOT_IN_EACH_FLOAT_TYPE(suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(DType::f32, DType::f16, DType::bf16), \
                           [](const auto& test) { return to_string(test.param); })

namespace ingot::gpu {

class KernelTest : public testing::TestWithParam<DType> {
 protected:
  Value input(const Shape& shape, std::optional<DType> dtype = std::nullopt) {
    return graph.input(fmt::format("x{}", graph.inputs().size()), shape,
                       dtype.value_or(GetParam()));
  }

  Value weight(const Shape& shape) {
    Graph holder;
    holder.input("w", shape, GetParam());
    return graph.constant(random_inputs(holder, {}, ++weights_).at("w"));
  }

  void output(std::string_view what, Value value) {
    graph.output(fmt::format("{} {} #{}", what, value.shape(), graph.outputs().size()), value);
  }

  /// The op itself, with a mask of keys to keep and a bias: no pass has to find it.
  Value fused_attention(Value q, Value keys, Value v, Value keep, Value bias,
                        bool zeroes_nan = true) {
    ScalarBuilder b;
    const Register product = b.input(DType::f32), is_kept = b.input(DType::boolean);
    const Register scaled = b.call(Fn::mul, {product, b.constant(1.0 / 32, DType::f32)});
    const Register biased = b.call(Fn::add, {scaled, b.input(DType::f32)});
    const Register score = b.call(Fn::where, {is_kept, biased, b.constant(-HUGE_VAL, DType::f32)});
    return graph.add(Attention{b.finish(score), zeroes_nan}, {q, keys, v, keep, bias});
  }

  void check(const std::vector<Sizes>& runs = {{}},
             const std::function<void(NamedTensors&)>& adjust = {}) {
    if (!test::has_gpu() && !test::wants_long_tests()) GTEST_SKIP() << "there is no NVIDIA driver";
    const Build build(graph, profile);
    const std::string manifest = read_file(build.artifact() / "manifest.json");
    if (profile.name != "nvidia-h100") reached_configs.clear();
    for (const std::string& config : reached_configs)
      EXPECT_NE(manifest.find(config), std::string::npos) << "no kernel has " << config;
    if (!test::has_gpu()) GTEST_SKIP() << "there is no NVIDIA driver";
    const Session session(build.artifact(), {});
    for (const Sizes& sizes : runs) {
      NamedTensors inputs = random_inputs(graph, sizes);
      if (adjust) adjust(inputs);
      const NamedTensors want = evaluate_reference(graph, inputs);
      for (const int shift : {0, 1}) {
        SCOPED_TRACE(testing::PrintToString(sizes) + (shift == 0 ? "" : ", not aligned"));
        const Tensors tensors(session, inputs, shift);
        tensors.run();
        const NamedTensors got = tensors.read_outputs();
        test::expect_close(got, want, test::strict_precisions(graph));
        tensors.run();
        EXPECT_TRUE(tensors.read_outputs() == got) << "a second run gave other bits";
      }
    }
  }

  DeviceProfile profile = small_h100();
  std::vector<std::string> reached_configs;  ///< Parts of configs that the test is there for.
  Graph graph;
  const Dim m = graph.dim("m"), n = graph.dim("n"), k = graph.dim("k");

 private:
  unsigned weights_ = 1;
};

inline std::vector<Sizes> sizes_of(const std::vector<std::array<int64_t, 3>>& mnk) {
  std::vector<Sizes> runs;
  runs.reserve(mnk.size());
  for (const auto& [m, n, k] : mnk) runs.push_back({{"m", m}, {"n", n}, {"k", k}});
  return runs;
}

/// Writes the values in turn over every `spacing`th element of each float input.
inline auto sprinkle(const std::vector<float>& values, size_t spacing) {
  return [=](NamedTensors& inputs) {
    for (size_t turn = 0; auto& [name, tensor] : inputs) {
      if (!is_float(tensor.dtype())) continue;
      std::vector<float> elements = tensor.to_vector<float>();
      for (size_t i = turn % spacing; i < elements.size(); i += spacing)
        elements[i] = values[turn++ % values.size()];
      tensor = Tensor::of(tensor.shape(), elements).cast(tensor.dtype());
    }
  };
}

}  // namespace ingot::gpu
