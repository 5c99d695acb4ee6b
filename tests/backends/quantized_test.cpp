// The kernels whose weights are codes.
#include <cmath>

#include "ops/coded_gemm.h"
#include "ops/integer_product.h"
#include "ops/pool.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

#define INGOT_DOT_TARGETS \
  "x86-avx-vnni", "x86-avx512-vnni", "x86-amx", "arm-neoverse-v2", "spacemit-k1-ime"

class Quantized : public OnEachTarget {};
INGOT_ON_TARGETS(Quantized, INGOT_CPU_TARGETS, INGOT_DOT_TARGETS, "nvidia-h100");

Value number(Cases& c, int value, DType dtype) {
  return c.constant(Tensor::of<int32_t>({}, {value}).cast(dtype));
}

TEST_P(Quantized, SumsOfBytesAreExact) {
  Cases c;
  const Dim m = c.dim({1, 0, 3, 21});
  const auto check = [&](const std::string& name, Value a, Value zero, Value weights,
                         Value weight_zeros) {
    c.check(name, integer_product({}, a, zero, weights, weight_zeros));
  };
  const Value none = number(c, 0, DType::i8),
              ones = c.weight({19, 96}, DType::i8, one_of({127, -128}));
  const Value bytes = c.input({m, 96}, DType::u8, one_of({255, 255, 0}));
  check("those that would saturate", bytes, number(c, 0, DType::u8), ones, none);
  check("seven bits", bytes, number(c, 9, DType::u8),
        c.weight({19, 96}, DType::i8, one_of({64, -64})), none);
  const Value usual = c.weight({70, 200}, DType::i8, normal(0, 25));
  for (const int period : {3, 30, 60, 300}) {
    check("outliers", c.input({m, 200}, DType::u8, sometimes(255, period, uniform(0, 30))),
          number(c, 0, DType::u8), usual, none);
    check("on both sides",
          c.input({m, 200}, DType::i8,
                  sometimes(-128, 2 * period, sometimes(127, 2 * period, normal(10, 9)))),
          number(c, 10, DType::i8), usual, none);
  }
  check("all zero points", transpose(c.input({2, 5, m}, DType::u8, integers(0, 255))),
        c.input({m, 1}, DType::u8, integers(0, 255)), c.weight({3, 5}, DType::u8, integers(0, 255)),
        c.weight({3}, DType::u8, integers(0, 255)));
  c.run(GetParam());
}

TEST_P(Quantized, PoolsCompareCodes) {
  if (GetParam() == "nvidia-h100") GTEST_SKIP() << "only a CPU pools bytes";
  Cases c;
  const Dim batch = c.dim({1, 2}), side = c.dim({1, 6});
  for (const DType dtype : {DType::u8, DType::i8}) {
    const Value x = c.input({batch, side, side, 75}, dtype,
                            dtype == DType::u8 ? integers(0, 255) : integers(-128, 127));
    c.check("strided", x.graph().add(Pool{Pool::Kind::max, Window::of(2, {3}, {2}, {}, {1})}, {x}));
    c.check("channels first", x.graph().add(Pool{Pool::Kind::max, Window::of(2, {2}, {2}, {}, {1})},
                                            {transpose(x, 1, 3)}));
    c.check("with empty windows",
            x.graph().add(Pool{Pool::Kind::max, Window::of(2, {2}, {1}, {2}, {1})}, {x}));
  }
  c.run(GetParam());
}

TEST_P(Quantized, ConvolutionsOfBytesAreExact) {
  Cases c;
  const Dim batch = c.dim({1, 2}),
            side = c.dim(is_at_hand(GetParam()) ? Extents{5, 3, 19} : Extents{5, 3});
  const auto check = [&](const std::string& name, const Window& window, int64_t groups,
                         int64_t inputs, int64_t outputs, Value zero) {
    Extents shape = window.taps();
    shape.insert(shape.begin(), outputs * groups);
    shape.push_back(inputs);
    const Shape images = joined(joined({batch}, Shape(window.rank(), side)), {inputs * groups});
    c.check(name, integer_product({window, groups}, c.input(images, zero.dtype(), integers(0, 127)),
                                  zero, c.weight(shape, DType::i8, integers(-128, 127)),
                                  number(c, groups > 1 ? 3 : 0, DType::i8)));
  };
  const Value zero = number(c, 77, DType::u8);
  check("padded", Window::of(2, {3}, {}, {}, {1}), 1, 20, 9, zero);
  check("a zero for each image", Window::of(2, {3}, {2}, {}, {1}), 1, 3, 16,
        c.input({batch, 1, 1, 1}, DType::i8, integers(-128, 127)));
  check("dilated groups", Window::of(1, {3}, {}, {2}, {2, 3}), 2, 40, 10, zero);
  check("depthwise", Window::of(2, {3}, {}, {}, {1}), 6, 1, 1, zero);
  check("whole tiles", Window::of(2, {3}, {}, {}, {1}), 1, 64, 48, zero);
  check("whole tiles, strided", Window::of(2, {3}, {2}, {}, {1}), 1, 128, 32, zero);
  check("volumes", Window::of(3, {2}, {}, {}, {1}), 1, 4, 5, zero);
  c.run(GetParam());
}

TEST_P(Quantized, LongRowsAndManyRows) {
  if (!is_at_hand(GetParam())) GTEST_SKIP() << "too much work for an emulator";
  Cases c;
  const Value zero = number(c, 0, DType::u8), none = number(c, 0, DType::i8);
  for (const auto& [m, n, k] :
       {std::array{700, 150, 70}, {130, 40, 5000}, {3, 9, 49152}, {2, 3, 49153}}) {
    for (const int period : {2, 200}) {
      c.check("sums", integer_product(
                          {}, c.input({m, k}, DType::u8, sometimes(255, period, uniform(0, 40))),
                          zero, c.weight({n, k}, DType::i8, normal(0, 30)), none));
    }
  }
  c.run(GetParam());
}

Value coded_product(Cases& c, Value x, int64_t n, const Encoding& encoding, bool has_zeros) {
  const Extents shape{n, x.size(-1).value()}, grid = encoding.grid(shape);
  const int middle = middle_code(encoding.bits);
  const Value weights =
      x.graph().add(Dequantize{encoding, x.dtype()},
                    {c.weight(shape, DType::u8, integers(0, 2 * middle - 1)),
                     c.weight(grid, x.dtype(), normal(0, 1.0 / middle)),
                     c.weight(grid, DType::u8,
                              has_zeros ? integers(0, 2 * middle - 1) : integers(middle, middle))});
  return matmul(x, transpose(weights));
}

TEST_P(Quantized, CodesMeetFloats) {
  Cases c;
  const Dim m = c.dim({1, 0, 7, 70});
  for (const int bits : {4, 8}) {
    c.check("blocks", relu(coded_product(c, c.input({m, 128}), 40, {bits, {1, 32}}, false)));
    c.check("ragged", coded_product(c, c.input({2, m, 45}), 5, {bits, {1, 7}}, true));
    c.check("halves",
            coded_product(c, c.input({m, 320}, DType::f16), 75, {bits, {1, 64}}, bits == 4));
    c.check("halves by row",
            coded_product(c, c.input({m, 96}, DType::f16), 16, {bits, {1, 96}}, bits == 8));
  }
  c.run(GetParam());
}

TEST_P(Quantized, CodesMeetRoundedBlocks) {
  Cases c;
  const Dim m = c.dim({1, 0, 2, 13});
  const Fill wild = sometimes(NAN, 900, sometimes(INFINITY, 900, sometimes(1e6, 50, normal())));
  // A GPU multiplies floats, and products with the least of those have no digits left.
  const double tiny = GetParam() == "nvidia-h100" ? 1e-37 : 1e-44;
  for (const int bits : {4, 8}) {
    c.check("extremes", coded_product(c, c.input({m, 64}, DType::f32, one_of({1, 1, 1, -1})), 40,
                                      {bits, {1, 32}, true}, false));
    c.check("ragged", tanh(coded_product(c, c.input({m, 150}), 21, {bits, {1, 64}, true}, true)));
    c.check("wild",
            coded_product(c, c.input({m, 64}, DType::f32, wild), 40, {bits, {1, 32}, true}, false));
    c.check("zeros", coded_product(c, c.input({m, 64}, DType::f32, one_of({0, tiny})), 40,
                                   {bits, {1, 32}, true}, false));
  }
  c.verify(GetParam());
}

class EachMode : public testing::TestWithParam<std::tuple<std::string, Quantization>> {};
INSTANTIATE_TEST_SUITE_P(, EachMode,
                         testing::Combine(testing::Values(INGOT_CPU_TARGETS, INGOT_DOT_TARGETS,
                                                          "nvidia-h100"),
                                          testing::Values(Quantization::f16, Quantization::int8,
                                                          Quantization::int4, Quantization::fp8)),
                         [](const auto& info) {
                           return to_string(std::get<1>(info.param)) + "_" +
                                  target_test_name({std::get<0>(info.param), 0});
                         });

TEST_P(EachMode, KernelsComputeTheQuantisedGraph) {
  const auto& [target, mode] = GetParam();
  Cases c;
  const Dim m = c.dim(is_at_hand(target) ? Extents{1, 9, 150} : Extents{1, 6});
  const Value table = c.weight({520, 128}, DType::f32, normal(0, 0.1));
  const Value x = layer_norm(gather(table, c.input({m}, DType::i64, integers(-520, 519))));
  c.check("tied", matmul(x, transpose(table)));
  const Value hidden =
      gelu(matmul(x, c.weight({128, 80}, DType::f32, normal(0, 0.1))) + c.weight({80}));
  c.check("layers", matmul(hidden, c.weight({80, 55})));
  // Equal sizes with equal signs are the worst that the 16-bit lanes can meet.
  c.check("worst", matmul(c.input({m, 64}, DType::f32, one_of({1})),
                          c.weight({64, 64}, DType::f32, one_of({1, 1, 1, 1, 0.9}))));
  c.check("convolution", relu(conv(c.input({2, 16, 4, 3}), c.weight({32, 16, 3, 3}), c.weight({32}),
                                   {.padding = {1}})));
  c.verify(target, {.quantize = mode});
}

}  // namespace
}  // namespace ingot::test
