// What `quantize` promises, beyond its kernels.
#include <gmock/gmock.h>

#include <cmath>

#include "artifact/manifest.h"
#include "compiler/compile.h"
#include "compiler/verify_quantized.h"
#include "frontends/tensor_folder.h"
#include "ops/builders.h"
#include "ops/dequantize.h"
#include "tests/support/errors.h"
#include "tests/support/fills.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;

double distance(const Tensor& got, const Tensor& want) {
  double errors = 0, squares = 0;
  for (int64_t i = 0; i < want.size(); ++i) {
    errors += std::pow(got.values<float>()[i] - want.values<float>()[i], 2);
    squares += std::pow(want.values<float>()[i], 2);
  }
  return std::sqrt(errors / squares);
}

class Quantize : public testing::Test {
 protected:
  Tensor drawn(const Extents& shape, const Fill& fill = normal()) {
    return random_tensor(shape, DType::f32, fill, random);
  }

  /// Its inputs are mixed from few sources, and one column is `outlier` times the others.
  Graph dense(float outlier = 60) {
    Graph g;
    Tensor mixing = drawn({8, 128});
    for (int i = 0; i < 8; ++i) mixing.values<float>()[i * 128 + 5] *= outlier;
    Tensor weights = drawn({128, 96});
    for (float& weight : weights.values<float>().subspan(size_t{5} * 96, 96)) weight /= outlier;
    const Value x = matmul(g.input("x", {g.dim("batch"), 8}), g.constant(mixing));
    g.set_origins({"wide"});
    g.output("y", matmul(x, g.weight("w", weights)));
    return g;
  }

  Graph residual_images() {
    Graph g;
    const auto layer = [&](Value x, int64_t taps) {
      return conv(x, g.constant(drawn({64, 64, taps, taps}, normal(0, 0.05))),
                  g.constant(drawn({64})), {.padding = {taps / 2}});
    };
    const Value x = relu(layer(g.input("x", {g.dim("batch"), 64, 4, 4}), 3));
    g.output("y", layer(relu(layer(x, 1) + x), 1));
    return g;
  }

  Tensor one_large_channel() {
    Tensor factors = drawn({65, 1, 1}, one_of({1}));
    factors.values<float>()[0] = 5000;
    return factors;
  }

  fs::path samples(const Extents& shape) {
    for (const char* name : {"a", "b"})
      write_tensor_folder(root / "samples" / name, {{"x", drawn(shape)}});
    return root / "samples";
  }

  Artifact build(const Graph& graph, CompileOptions options) {
    options.output = root / std::to_string(built++);
    return compile(graph, options);
  }

  double error_of(const Graph& graph, const CompileOptions& options, const Tensor& x) {
    const Artifact artifact = build(graph, options);
    EXPECT_TRUE(verify_in_full(graph, artifact, {{"x", x}}).checks.at(0).passed);
    return distance(artifact.load().run({{"x", x}}).at("y"),
                    evaluate_reference(graph, {{"x", x}}).at("y"));
  }

  std::mt19937 random;
  const TemporaryFolder folder;
  const fs::path root = folder.path();
  int built = 0;
};

TEST_F(Quantize, CalibrationBringsProductsCloser) {
  const Tensor x = drawn({50, 8});
  const fs::path calibration = samples({300, 8});
  for (const auto& [mode, most] : {std::pair{Quantization::int8, 0.1}, {Quantization::int4, 0.2}}) {
    // Smoothing answers outliers, and error feedback correlations.
    const Graph graph = dense(mode == Quantization::int8 ? 60 : 1);
    const double plain = error_of(graph, {.quantize = mode}, x);
    EXPECT_LT(plain, most);
    EXPECT_LT(error_of(graph, {.quantize = mode, .calibration = calibration}, x), plain / 2);
  }
}

TEST_F(Quantize, AnImageDoesNotDependOnItsBatchAndShowsItsNans) {
  const Graph graph = residual_images();
  const Tensor one = drawn({1, 64, 4, 4});
  Tensor four = drawn({4, 64, 4, 4}, normal(0, 100));
  std::ranges::copy(one.values<float>(), four.values<float>().begin());
  four.values<float>()[one.size() + 9] = NAN;
  four.values<float>()[2 * one.size() + 9] = INFINITY;
  for (const fs::path& calibration : {fs::path(), samples({4, 64, 4, 4})}) {
    const Artifact artifact =
        build(graph, {.quantize = Quantization::int8, .calibration = calibration});
    const Tensor alone = artifact.load().run({{"x", one}}).at("y"),
                 all = artifact.load().run({{"x", four}}).at("y");
    EXPECT_LT(distance(alone, evaluate_reference(graph, {{"x", one}}).at("y")), 0.04);
    EXPECT_EQ(all.strided_copy(alone.shape(), row_major_strides(alone.shape())), alone);
    const auto first_of = [&](int image) { return all.values<float>()[image * alone.size()]; };
    EXPECT_TRUE(std::isnan(first_of(1)) && std::isnan(first_of(2)) && std::isfinite(first_of(3)));
  }
}

TEST_F(Quantize, CalibrationKeepsToWhatALayerReads) {
  Graph g;
  const Value x = g.input("x", {g.dim("batch"), 65, 4, 4});
  const Value y = conv(slice(tanh(x) * g.constant(one_large_channel()), 1, 1, 65),
                       g.constant(drawn({64, 64, 3, 3})), g.constant(drawn({64})));
  g.output("y", transpose(y, 0, 1));
  const Artifact artifact =
      build(g, {.quantize = Quantization::int8, .calibration = samples({4, 65, 4, 4})});
  Tensor one = drawn({1, 65, 4, 4}), two = drawn({2, 65, 4, 4});
  one.values<float>()[20] = -INFINITY;  // The tanh takes it.
  EXPECT_LT(distance(artifact.load().run({{"x", one}}).at("y"),
                     evaluate_reference(g, {{"x", one}}).at("y")),
            0.04);
  two.values<float>()[20] = NAN;
  const Tensor both = artifact.load().run({{"x", two}}).at("y");
  EXPECT_TRUE(std::isnan(both.values<float>()[0]));
  EXPECT_TRUE(std::isfinite(both.values<float>()[4]));
}

TEST_F(Quantize, ScalesOfColumnsAreStoredOnce) {
  Graph g;
  const CodedWeight table{{8, {512, 1}},
                          random_tensor({512, 64}, DType::i8, integers(-127, 127), random),
                          drawn({1, 64}),
                          Tensor(drawn({1, 64}, one_of({0})))};
  g.output("y", gather(table.add_to(g, DType::f32), g.input("ids", {g.dim("n")}, DType::i64)));
  const Artifact artifact = build(g, {});
  EXPECT_LT(read_manifest(artifact.folder()).weight_bytes, 512 * 64 + 1024);
  EXPECT_TRUE(verify_in_full(g, artifact, {{"ids", Tensor::of<int64_t>({2}, {511, 7})}})
                  .checks.at(0)
                  .passed);
}

TEST_F(Quantize, VerifyNamesLayersAndCatchesOtherWeights) {
  const Graph graph = dense(), other = dense();
  const NamedTensors inputs{{"x", drawn({5, 8})}};
  const Artifact artifact = build(graph, {.quantize = Quantization::int4});
  const Verification found = verify_in_full(graph, artifact, inputs);
  EXPECT_THAT(found.checks.at(0).detail, HasSubstr("from the float model: cosine 0.99"));
  ASSERT_EQ(found.layers.size(), 1);
  EXPECT_EQ(found.layers[0].name, "wide");
  EXPECT_NEAR(
      found.layers[0].error,
      distance(artifact.load().run(inputs).at("y"), evaluate_reference(graph, inputs).at("y")),
      1e-3);
  EXPECT_THAT(verify_in_full(other, artifact, inputs).checks.at(0).detail,
              HasSubstr("the difference starts in step 0"));
  EXPECT_LT(
      error_of(graph, {.quantize = Quantization::int4, .keep_float = {"wide"}}, inputs.at("x")),
      1e-5);
}

TEST_F(Quantize, VerifyAllowsForAveragesOnTies) {
  Graph g;
  const Value scale = g.constant(Tensor::of<float>({}, {0.0480633F})),
              zero = g.constant(Tensor::of<float>({}, {0}));
  const auto rounded = [&](Value x) {
    return CodedActivations{nearest_codes(x / scale, zero, DType::u8), zero, scale}.decoded();
  };
  g.output("y", rounded(avg_pool(rounded(g.input("x", {1, 8, 32, 32})), {2, 2})));
  const Artifact artifact = build(g, {});
  const NamedTensors inputs{{"x", drawn({1, 8, 32, 32}, uniform(0, 10))}};
  EXPECT_TRUE(verify_in_full(g, artifact, inputs).checks.at(0).passed);

  Graph bytes;  // A float model that ends in bytes is held to its own answers.
  bytes.output("y", cast(bytes.input("x", {4}), DType::u8));
  EXPECT_FALSE(rounds_activations(bytes));
}

TEST_F(Quantize, StoresATiedTableOnce) {
  Graph g;
  const Tensor table = drawn({1024, 64});
  const Value rows = gather(g.constant(table), g.input("ids", {g.dim("n")}, DType::i64));
  g.output("y", matmul(tanh(rows), g.constant(table.transposed({1, 0}))));
  const NamedTensors inputs{{"ids", Tensor::of<int64_t>({3}, {1023, 0, 517})}};
  for (const auto& [mode, bytes] : {std::pair{std::optional<Quantization>(), 4.0},
                                    {Quantization::f16, 2},
                                    {Quantization::int4, 1.0625}}) {
    const Artifact artifact = build(g, {.quantize = mode});
    EXPECT_NEAR(static_cast<double>(read_manifest(artifact.folder()).weight_bytes), bytes * 65536,
                1024);
    EXPECT_TRUE(verify_in_full(g, artifact, inputs).checks.at(0).passed);
  }
}

TEST_F(Quantize, RefusesWhatDoesNotFit) {
  const Graph graph = dense();
  const auto calibrate = [&](const fs::path& path) {
    build(graph, {.quantize = Quantization::int8, .calibration = path});
  };
  EXPECT_REFUSED(calibrate(root / "none"), "does not exist");
  fs::create_directory(root / "empty");
  EXPECT_REFUSED(calibrate(root / "empty"), "holds no samples");
  EXPECT_REFUSED(calibrate(samples({3, 9})), "samples/a: input 'x' is f32[3, 9]");
  write_tensor_folder(root / "named", {{"z", drawn({3, 8})}});
  EXPECT_REFUSED(calibrate(root / "named"), "'x'");
  write_tensor_folder(root / "wild", {{"x", drawn({3, 8}, one_of({NAN}))}});
  EXPECT_REFUSED(calibrate(root / "wild"), "the input of a layer");
  EXPECT_REFUSED(build(graph, {.quantize = Quantization::int8, .keep_float = {"wider"}}),
                 "'wider' is no layer");
  EXPECT_REFUSED(build(graph, {.calibration = root}), "need a mode");
}

}  // namespace
}  // namespace ingot::test
