// Each family of kernels on both sides of its limits, with tensors aligned and not.
#include <cmath>

#include "ops/cumsum.h"
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaKernels : public KernelTest {};
INGOT_IN_EACH_FLOAT_TYPE(CudaKernels);

TEST_P(CudaKernels, Maps) {
  const Value x = input({m, n}), cube = input({m, n, k});
  output("flat", relu(x * 3));
  output("broadcast", x * input({n}) + input({m, 1}));
  output("transposed", transpose(x) + input({n, m}));
  output("permuted", permute(cube, {1, 0, 2}));
  output("every other", slice(input({m, 40}), 1, 1, 40, 2));
  output("concat", concat({input({m, 8}), input({m, 3}), input({m, 16})}, 1));
  output("mixed",
         where(input({m, n}, DType::boolean), x, cast(input({m, n}, DType::i64), x.dtype())));
  output("mask", less(x, size_value(graph, k, x.dtype())));
  check(sizes_of(
      {{0, 3, 1}, {1, 1, 1}, {3, 7, 2}, {1, 8, 8}, {17, 9, 3}, {48, 64, 16}, {131, 257, 1}}));
}

TEST_P(CudaKernels, ScalarFunctions) {
  const Value flag = input({67}, DType::boolean);
  for (const DType dtype : {GetParam(), GetParam() == DType::f32 ? DType::i64 : DType::i32}) {
    const Value a = input({67}, dtype), b = input({67}, dtype);
    for (const ScalarFunction& function : scalar_functions()) {
      if (function.fn == Fn::where ||
          function.domain == (is_float(dtype) ? Domain::integers : Domain::floats))
        continue;
      std::vector<Argument> arguments{a, b};
      if (function.domain == Domain::booleans) arguments = {flag, less(a, b)};
      arguments.resize(function.arity, a);
      output(function.name, elementwise(function.fn, arguments));
    }
    for (const DType to :
         {DType::f32, DType::f16, DType::bf16, DType::i64, DType::i32, DType::boolean})
      output("cast", cast(a, to));
  }
  check({{}}, sprinkle({NAN, INFINITY, -INFINITY, 0}, 5));
}

TEST_P(CudaKernels, Gathers) {
  const Value rows = input({m}, DType::i64), pairs = input({m, 3}, DType::i32);
  output("rows", gather(input({5, n}), rows));
  output("middle", gather(input({k, 6, 16}), pairs, 1));
  output("columns", gather(input({n, 5}), rows, 1));
  output("tables", concat({gather(weight({5, 16}), select(pairs, 1, 0)),
                           gather(weight({9, 3}), select(pairs, 1, 1)),
                           gather(input({7, 24}), select(pairs, 1, 2)),
                           gather(weight({5, 5}), select(pairs, 1, 0))},
                          1));
  check(sizes_of({{0, 1, 1}, {1, 1, 1}, {5, 8, 0}, {33, 7, 2}, {300, 64, 3}}));
}

TEST_P(CudaKernels, ReductionsOfDynamicSize) {
  const Value x = input({m, k}), cube = input({m, k, n});
  output("rows", mean(x, {1}) + input({m}));
  output("dots", sum(x * input({m, k}), {1}));
  output("dot", dot(input({k}), input({k})));
  output("columns", mean(cube, {1}));
  output("around", sum(cube, {0, 2}));
  output("max", amax(x, {1}));
  output("integers", sum(input({k, n}, DType::i64), {0}));
  check(sizes_of({{2, 3, 0},
                  {0, 1, 4},
                  {1, 1, 1},
                  {70, 8, 16},
                  {3, 9, 17},
                  {5, 16, 248},
                  {9, 1, 249},
                  {3, 136, 300},
                  {2, 3, 2041},
                  {3, 8, 40001}}));
}

TEST_P(CudaKernels, ReductionsOfStaticSize) {
  for (const int length : {1, 3, 8, 49, 64, 255, 257, 513, 768, 4096}) {
    const Value x = input({m, length});
    output("mean", mean(x, {1}));
    output("argmax", argmax(x, 1));
  }
  for (const auto& [length, inner] : {std::pair{2, 8}, {16, 3}, {17, 12}, {512, 64}})
    output("min", amin(input({m, length, inner}), {1}));
  output("prod", prod(input({m, 5}), {1}));
  output("vector by matrix", matmul(input({1, 300}), weight({300, 70})));
  check(sizes_of({{1, 0, 0}, {7, 0, 0}, {261, 0, 0}}));
}

TEST_P(CudaKernels, MapsInsideTheirReaders) {
  const Value x = cast(input({m, k}), DType::f32),
              mask = cast(input({m, 1}, DType::i64), GetParam());
  output("squares", sum(x * x, {1}));
  output("count", sum(mask, {0}));
  output("masked", softmax(input({m, 24})) * mask);
  output("part", amax(slice(relu(input({m, 40})), 1, 3, 19), {0}));
  check(sizes_of({{1, 0, 1}, {37, 0, 300}}));
}

TEST_P(CudaKernels, ArgReductions) {
  const Value x = input({m, k}), cube = input({m, k, n}), short_rows = input({m, 5});
  for (const Value values : {x, cube, short_rows}) {
    output("first max", argmax(values, 1));
    output("last min", argmin(values, 1, false, true));
    output("all equal", argmax(values - std::numeric_limits<double>::infinity(), 1));
  }
  output("integers", argmin(input({m, k}, DType::i64), 1));
  const auto runs = sizes_of({{1, 1, 1}, {70, 8, 13}, {5, 3, 300}, {2, 16, 2049}, {3, 8, 40001}});
  check(runs);
  check(runs, sprinkle({NAN, INFINITY, -INFINITY}, 101));
}

TEST_P(CudaKernels, LongSumsStayAccurate) {
  const int length = 1 << 20;
  output("row", mean(input({length}), {}, false, DType::f32));
  output("columns", mean(input({length, 2}), {0}, false, DType::f32));
  output("product", cast(matmul(input({2, length}), input({length, 2})), DType::f32));
  check({{}}, sprinkle({0.1F}, 1));
}

TEST_P(CudaKernels, SmallNkProducts) {
  for (const auto& [depth, width] : {std::pair{1, 2}, {3, 3}, {8, 4}, {13, 7}, {16, 8}})
    output("bias", relu(addmm(input({width}), input({m, depth}), weight({depth, width}))));
  output("strided", matmul(transpose(input({5, m})), input({5, 2})) + input({m, 2}));
  output("in a slot", concat({matmul(input({m, 4}), weight({4, 4})), input({m, 1})}, 1));
  check(sizes_of({{0, 0, 0}, {1, 0, 0}, {100, 0, 0}, {4096, 0, 0}, {5003, 0, 0}}));
}

TEST_P(CudaKernels, ProductsInEachLayout) {
  const Value a = input({m, k}), a_turned = input({k, m});
  const Value b = input({k, n}), b_turned = input({n, k});
  output("rrr", gemm(a, b) + input({m, n}));
  output("rcr", gemm(a, b_turned, Layout::rcr));
  output("crr", gemm(a_turned, b, Layout::crr));
  output("ccr", gemm(a_turned, b_turned, Layout::ccr));
  check(sizes_of({{0, 5, 3},
                  {4, 5, 0},
                  {1, 1, 1},
                  {17, 9, 33},
                  {16, 24, 1032},
                  {100, 100, 37},
                  {104, 96, 64},
                  {130, 131, 67},
                  {136, 136, 328},
                  {300, 301, 65},
                  {304, 264, 264},
                  {300, 300, 0},
                  {136, 136, 1100}}));
}

TEST_P(CudaKernels, ProductsWithWeights) {
  for (const auto& [depth, width] : {std::pair{13, 512}, {415, 12}, {256, 264}, {64, 1}})
    output("linear", gelu(linear(input({m, depth}), weight({width, depth}), weight({width}))));
  const Value rows = input({m, 27, 64});
  output("batched", matmul(rows, transpose(rows)));
  output("batched weights", matmul(input({3, m, 20}), weight({3, 20, 40})));
  output("split rows", matmul(permute(input({m, 3, 24}), {1, 0, 2}), weight({24, 40})));
  check(sizes_of({{1, 0, 0}, {19, 0, 0}, {64, 0, 0}, {130, 0, 0}, {1200, 0, 0}}));
}

TEST_P(CudaKernels, ProductsWithWeightsInEachTileAndSplit) {
  for (const auto& [depth, width] : {std::pair{32, 16}, {72, 200}, {840, 136}, {3080, 72}})
    output("residual", matmul(input({m, depth}), weight({depth, width})) + input({m, width}));
  output("odd", cast(matmul(input({m, 777}), weight({777, 67})), DType::f32));
  output("batched", matmul(input({3, m, 136}), weight({3, 136, 40})));
  output("split rows", matmul(permute(input({m, 3, 64}), {1, 0, 2}), weight({64, 96})));
  output("transposed", matmul(transpose(input({96, m})), weight({96, 64})));
  check(sizes_of(
      {{0, 0, 0}, {1, 0, 0}, {63, 0, 0}, {65, 0, 0}, {130, 0, 0}, {400, 0, 0}, {2200, 0, 0}}));
}

TEST_P(CudaKernels, ProductsWithWeightsOnAllMultiprocessors) {
  profile.workers = 132;
  if (GetParam() != DType::f32) reached_configs = {".splits = 2", ".splits = 4", ".splits = 8"};
  for (const auto& [depth, width] : {std::pair{2056, 384}, {520, 1000}})
    output("residual", matmul(input({m, depth}), weight({depth, width})) + input({m, width}));
  check(sizes_of(
      {{9, 0, 0}, {61, 0, 0}, {127, 0, 0}, {250, 0, 0}, {500, 0, 0}, {1000, 0, 0}, {2000, 0, 0}}));
}

TEST_P(CudaKernels, ProductsWithWeightsInTheWidestTiles) {
  profile.workers = 2;
  if (GetParam() != DType::f32) reached_configs = {".tile_n = 192", ".tile_n = 256", ".teams = 2"};
  for (const auto& [depth, width] :
       {std::pair{1032, 192}, {1032, 251}, {1032, 504}, {328, 192}, {72, 504}})
    output("linear", gelu(linear(input({m, depth}), weight({width, depth}), weight({width}))));
  check(sizes_of({{1100, 0, 0}, {4200, 0, 0}}));
}

TEST_P(CudaKernels, PairsOfProducts) {
  for (const auto& [depth, width] : {std::pair{328, 320}, {1544, 37}}) {
    const Value both = linear(input({m, depth}), weight({2 * width, depth}), weight({2 * width}));
    output("gated", slice(both, 1, 0, width) / 64 * relu(slice(both, 1, width, 2 * width) / 64));
  }
  check(sizes_of({{0, 0, 0}, {3, 0, 0}, {70, 0, 0}, {1500, 0, 0}}));
}

TEST_P(CudaKernels, LargeProductsOfTwoInputs) {
  profile.workers = 3;
  if (GetParam() != DType::f32)
    reached_configs = {".a_lines = PanelLines::across_k", ".b_lines = PanelLines::along_k",
                       ".b_lines = PanelLines::across_k"};
  const Value a = input({3, m, k});
  output("rrr", gemm(a, input({3, k, n})) + input({m, n}));
  output("rcr", gemm(a, input({3, n, k}), Layout::rcr));
  output("crr", gemm(input({3, k, m}), input({3, k, n}), Layout::crr));
  output("one b", matmul(a, input({k, n})));
  output("heads", matmul(permute(input({2, m, 3, 72}), {0, 2, 1, 3}),
                         permute(input({2, n, 3, 72}), {0, 2, 3, 1})));
  check(sizes_of({{96, 96, 8},
                  {100, 56, 136},
                  {130, 136, 200},
                  {304, 264, 456},
                  {257, 520, 64},
                  {200, 203, 72},
                  {200, 200, 0},
                  {200, 200, 75}}));
}

TEST_P(CudaKernels, ProductsWithoutWarpgroups) {
  profile.instruction_set = "sm_90";
  output("linear", relu(linear(input({m, 264}), weight({136, 264}), weight({136}))));
  output("conv", conv(input({m, 3, 3, 3}), weight({8, 3, 2, 2})));
  check(sizes_of({{1, 0, 0}, {70, 0, 0}, {700, 0, 0}}));
}

TEST_P(CudaKernels, ProductsInTf32) {
  if (GetParam() != DType::f32) GTEST_SKIP() << "TF32 is for f32";
  // The operands have few bits, so TF32 must give the results of f32.
  profile.uses_tf32 = true;
  reached_configs = {".uses_tf32 = true"};
  output("rrr", gemm(input({m, k}), input({k, n})) + input({m, n}));
  output("ccr", gemm(input({k, m}), input({n, k}), Layout::ccr));
  output("conv", conv(input({m, 8, 3, 3}), weight({40, 8, 2, 2})));
  check(sizes_of({{17, 9, 33}, {130, 131, 67}, {304, 264, 264}, {400, 401, 5}}));
}

TEST_P(CudaKernels, Lookups) {
  const Value ids = input({m, n}, DType::i64), kinds = input({m, n}, DType::i32);
  for (const int width : {3, 64}) {
    output("embeddings",
           gather(weight({9, width}), ids) + gather(input({5, width}), kinds) + input({n, width}));
  }
  check(sizes_of({{0, 1, 0}, {1, 1, 0}, {7, 33, 0}}));
}

TEST_P(CudaKernels, RunningSums) {
  const Value x = input({m, k, n});
  output("middle", graph.add(CumSum{1}, {x}));
  output("backwards", graph.add(CumSum{1, true, true}, {x}));
  output("integers", graph.add(CumSum{1, true}, {input({m, k}, DType::i32)}));
  output("wide", graph.add(CumSum{0}, {input({m, 1000})}));
  output("iota", iota(graph, k) * 3);
  check(sizes_of({{0, 1, 3}, {2, 3, 0}, {1, 1, 1}, {9, 3, 129}, {2, 2, 512}, {3, 1, 5001}}));
}

}  // namespace
}  // namespace ingot::gpu
