#include <cmath>

#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class Products : public OnEachTarget {};
INGOT_ON_EACH_TARGET(Products);

constexpr std::array float_types{DType::f32, DType::f16, DType::bf16};

TEST_P(Products, EveryLayoutAtDynamicSizes) {
  Cases c;
  const Dim m = c.dim({1, 0, 2, 5, 6, 7, 13, 64, 129, 9, 1100, 3});
  const Dim n = c.dim({1, 3, 15, 16, 17, 0, 33, 128, 70, 8, 150, 9});
  const Dim k = c.dim({1, 4, 3, 0, 17, 5, 385, 64, 800, 2100, 40, 8});
  for (const DType dtype : {DType::f32, DType::f16}) {
    for (const Layout layout : {Layout::rrr, Layout::rcr, Layout::crr, Layout::ccr}) {
      const Value a = c.input(a_is_column_major(layout) ? Shape{k, m} : Shape{m, k}, dtype);
      const Value b = c.input(b_is_column_major(layout) ? Shape{n, k} : Shape{k, n}, dtype);
      c.check(to_string(layout), gemm(a, b, layout));
    }
  }
  c.run(GetParam());
}

TEST_P(Products, WeightsWithEpilogues) {
  Cases c;
  const Dim m = c.dim({1, 0, 2, 3, 4, 5, 6, 7, 8, 11, 16, 17, 33, 64, 65, 129, 257, 600});
  for (const DType dtype : float_types) {
    const auto layer = [&](int64_t k, int64_t n) {
      return linear(c.input({m, k}, dtype),
                    c.weight({n, k}, dtype, normal(0, 1 / std::sqrt(k + 1))), c.weight({n}, dtype));
    };
    c.check("ragged", relu(layer(13, 37)));
    c.check("even", gelu(layer(64, 128)) + c.input({m, 128}, dtype));
    if (dtype == DType::bf16) continue;
    c.check("long K", tanh(layer(1003, 150)));
    c.check("narrow", layer(17, 8));
  }
  const Value x = c.input({m, 24});
  c.check("K = 0", matmul(c.input({m, 0}), c.weight({0, 20})) + c.weight({20}));
  c.check("bias per row", addmm(c.input({m, 1}), x, c.weight({24, 19}), -2, 0.75));
  c.check("beta = 0 hides NaN",
          addmm(c.input({m, 19}, DType::f32, one_of({NAN})), x, c.weight({24, 19}), 0));
  c.check("integer result", cast(less(matmul(c.input({m, 24}, DType::f32, integers(-3, 3)),
                                             c.weight({24, 21}, DType::f32, integers(-3, 3))),
                                      0.5),
                                 DType::i64));
  c.check("into a concat",
          concat({matmul(x, c.weight({24, 10})), x, relu(matmul(x, c.weight({24, 33})))}, 1));
  c.check("weights on the left", matmul(c.weight({20, 24}), transpose(x)));
  c.run(GetParam());
}

TEST_P(Products, BatchedAndStrided) {
  Cases c;
  const Dim batch = c.dim({1, 0, 2, 7, 40}), m = c.dim({3, 2, 1, 20, 9}),
            maybe_one = c.dim({1, 1, 2, 1, 40});
  for (const DType dtype : {DType::f32, DType::f16}) {
    const Value t = c.input({batch, 27, 64}, dtype);
    c.check("gram", matmul(t, transpose(t)));
    c.check("both broadcast",
            matmul(c.input({batch, 1, m, 11}, dtype), c.input({3, 11, 18}, dtype)));
    const Value heads = permute(c.input({batch, m, 4, 8}, dtype), {0, 2, 1, 3});
    c.check("heads", permute(matmul(matmul(heads, transpose(heads)) * 0.25, heads), {0, 2, 1, 3}));
  }
  const Value wide = c.input({c.dim({1, 16, 17, 33, 250}), c.dim({20, 20, 1100, 3, 2100})});
  c.check("symmetric", concat({relu(matmul(wide, transpose(wide))), wide}, 1));
  c.check("symmetric, turned", matmul(transpose(slice(wide, 1, 0, 50)), slice(wide, 1, 0, 50)));
  const Value square = c.input({40, 40});
  c.check("not symmetric", matmul(square, square));
  c.check("not symmetric", matmul(square, transpose(square)) + c.weight({40}));
  c.check("either batch may be 1", matmul(c.input({batch, 5, 20}), c.input({maybe_one, 20, 9})));
  c.check("batched weights",
          matmul(c.input({3, m, 20}), c.weight({3, 20, 17})) + c.weight({3, 1, 17}));
  c.check("repeated weights", matmul(c.input({batch, 3, m, 20}), c.weight({3, 20, 17})));
  c.check("sliced rows", matmul(slice(c.input({batch, 9, 50}), 1, 1, 8, 2), c.weight({50, 20})));
  c.check("reversed K", matmul(slice(c.input({m, 50}), 1, -1, -60, -2), c.weight({25, 20})));
  c.check("integers", matmul(c.input({m, 7}, DType::i64, integers(-99, 99)),
                             c.weight({7, 5}, DType::i64, integers(-99, 99))));
  // Their sums are odd, and either fit floats or just fail to.
  for (const double most : {993, 997}) {
    const Fill near = one_of({most, most - 2});
    c.check("integers near 2^24",
            matmul(c.input({m, 17}, DType::i64, near), c.input({17, 19}, DType::i64, near)));
  }
  c.check("an integer that no float holds",
          matmul(c.input({m, 1}, DType::i32, one_of({(1 << 24) + 1})),
                 c.input({1, 9}, DType::i32, one_of({1}))));
  const Fill wrapping = integers(INT32_MIN, INT32_MAX);
  c.check("i32", matmul(c.input({batch, m, 13}, DType::i32, wrapping),
                        c.input({13, 70}, DType::i32, wrapping)) +
                     1);
  for (const DType dtype : {DType::i32, DType::i64}) {
    c.check("integers, turned", matmul(c.input({2, m, 19}, dtype, wrapping),
                                       transpose(c.input({2, 21, 19}, dtype, wrapping))));
  }
  c.check(
      "a turned result",
      transpose(matmul(transpose(c.input({batch, 20, 70})), c.weight({20, 9})) + c.weight({9})));
  c.run(GetParam());
}

TEST_P(Products, SmallNk) {
  Cases c;
  const Dim m = c.dim({1, 0, 7, 8, 9, 31, 32, 33, 257, 1025, 20011});
  for (const auto& [k, n] : {std::pair{1, 1},
                             {3, 3},
                             {8, 4},
                             {7, 4},
                             {16, 8},
                             {5, 2},
                             {16, 1},
                             {2, 5},
                             {9, 7},
                             {4, 6},
                             {17, 8},
                             {16, 9}}) {
    c.check(fmt::format("K={} N={}", k, n),
            relu(linear(c.input({m, k}), c.weight({n, k}), c.weight({n}))));
  }
  for (const DType dtype : {DType::f16, DType::bf16}) {
    for (const auto& [k, n] : {std::pair{3, 3}, {8, 4}, {16, 8}})
      c.check("16 bits",
              relu(matmul(c.input({m, k}, dtype), c.weight({k, n}, dtype)) + c.weight({n}, dtype)));
  }
  c.check("rows stay apart",
          matmul(c.input({m, 3}, DType::f32, sometimes(INFINITY, 20, normal())), c.weight({3, 3})));
  c.check("B is an input",
          gemm_rrr_small_nk(c.input({2, m, 6}), c.input({6, 3})) * c.input({m, 1}) +
              c.input({2, m, 3}));
  c.check("strided",
          concat({matmul(transpose(c.input({4, m})), c.weight({4, 4})), c.input({m, 1})}, 1));
  c.check("K = 0", matmul(c.input({m, 0}), c.weight({0, 3})) + 1);
  c.run(GetParam());
}

TEST_P(Products, VectorsAndDots) {
  Cases c;
  const Dim m = c.dim({1, 0, 5, 8, 9, 100, 2, 1}), k = c.dim({1, 7, 0, 31, 32, 33, 4097, 200'003});
  const Fill positive = uniform(0.1, 1);  // A lone result must not be a cancellation.
  for (const DType dtype : float_types) {
    const Fill small = uniform(0, 0.2);
    c.check("dot", dot(c.input({k}, dtype, small), c.input({k}, dtype, small)));
    c.check("N = 1",
            sigmoid(linear(c.input({m, 256}, dtype), c.weight({1, 256}, dtype, normal(0, 0.1)),
                           c.weight({1}, dtype))));
  }
  const Value pairs = c.input({k, 2}, DType::f32, positive);
  c.check("strided dot", sqrt(dot(select(pairs, 1, 0), select(pairs, 1, 1))));
  c.check("matrix times vector",
          matmul(c.input({m, k}, DType::f32, positive), c.input({k}, DType::f32, positive)));
  c.check("vector times matrix",
          matmul(c.input({k}, DType::f32, positive), c.input({k, m}, DType::f32, positive)));
  c.check("one row", matmul(c.input({1, 70}), c.weight({70, 45})) + c.weight({45}));
  c.check("few rows", matmul(c.input({m, 2051}), c.input({2051, 131})));
  c.check("few rows, turned", matmul(c.input({2, m, 131}), transpose(c.input({2, 11, 131}))));
  c.check("batched M = 1", matmul(c.input({m, 1, 20}), c.input({m, 20, 11})));
  c.check("batched N = 1", gemm(c.input({m, 20, 11}), c.input({m, 20, 1}), Layout::crr));
  c.run(GetParam());
}

TEST_P(Products, AMillionTermsStayAccurate) {
  Cases c;
  const Fill alike = uniform(0.7, 0.7001);
  const Dim k = c.dim({1'000'003});
  c.check("dot", dot(c.input({k}, DType::f32, alike), c.input({k}, DType::f32, alike)));
  c.check("gemm", matmul(c.input({2, k}, DType::f32, alike), c.input({k, 3}, DType::f32, alike)));
  c.run(GetParam());
}

TEST_P(Products, PrecisionKeepsTheTypesOfInputsAndOutputs) {
  for (const DType precision : float_types) {
    Cases c;
    const Dim m = c.dim({1, 70});
    const DType dtype = precision == DType::f32 ? DType::f16 : DType::f32;
    const Value rows = gather(c.weight({10, 16}, dtype), c.input({m}, DType::i64, integers(0, 9)));
    const Value hidden = relu(linear(
        c.input({m, 40}, dtype), c.weight({32, 40}, dtype, normal(0, 0.2)), c.weight({32}, dtype)));
    c.check("mlp", cast(matmul(concat({hidden, rows}, 1), c.weight({48, 20}, dtype)), DType::f32));
    c.run(GetParam(), precision);
  }
}

}  // namespace
}  // namespace ingot::test
