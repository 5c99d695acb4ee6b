#include <gmock/gmock.h>

#include <cmath>

#include "targets/targets.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class Maps : public OnEachTarget {};
INGOT_ON_EACH_TARGET(Maps);

constexpr std::array all_types{DType::f32, DType::f16, DType::bf16,
                               DType::i64, DType::i32, DType::boolean};

bool takes(const ScalarFunction& function, DType dtype) {
  switch (function.domain) {
    case Domain::floats: return is_float(dtype);
    case Domain::integers: return is_integer(dtype);
    case Domain::numbers: return dtype != DType::boolean;
    case Domain::booleans: return dtype == DType::boolean;
    case Domain::any: break;
  }
  return true;
}

TEST_P(Maps, EveryScalarFunction) {
  Cases c;
  const Dim n = c.dim({1003});
  const std::vector<std::pair<DType, Fill>> samples{
      {DType::f32, normal(0, 2)},
      {DType::f32, one_of({0.0, -0.0, 1, -1, 0.5, 1.5, 2.5, -2.5, HUGE_VAL, -HUGE_VAL, NAN})},
      {DType::i64, integers(-7, 7)},
      {DType::i32, one_of({0, 1, -1, 2, 3, -5, INT32_MIN, INT32_MAX})},
      {DType::boolean, integers(0, 1)}};
  const Value condition = c.input({n}, DType::boolean, integers(0, 1));
  for (const auto& [dtype, fill] : samples) {
    const std::vector<Argument> operands{condition, c.input({n}, dtype, fill),
                                         c.input({n}, dtype, fill)};
    for (const ScalarFunction& function : scalar_functions()) {
      if (takes(function, dtype))
        c.check(std::string(function.name),
                elementwise(function.fn, {operands.end() - function.arity, operands.end()}));
    }
  }
  const Value x = c.input({n}, DType::f32, uniform(0.5, 2));
  for (const Fn fn : {Fn::pow, Fn::mod, Fn::maximum, Fn::minimum})
    c.check("with a number", elementwise(fn, {x, -1.5}) + elementwise(fn, {1.5, x}));
  const Fill wholes = one_of({0.0, -0.0, 2, -2, 3, -6});
  c.check("the sign of expm1's zero", 1 / expm1(c.input({n}, DType::f32, wholes)));
  c.check("the sign of mod's zero",
          1 / mod(c.input({n}, DType::f32, wholes), c.input({n}, DType::f32, wholes)));
  c.run(GetParam());
}

TEST_P(Maps, GeluIsAccurateWhereItIsSmall) {
  if (find_target(GetParam()).backend == "triton") GTEST_SKIP() << "it uses erf";
  Cases c;
  c.check("tail", gelu(c.input({100}, DType::f32, uniform(-3.6, -3.2))));
  c.check("near zero", gelu(c.input({100}, DType::f32, uniform(-1e-6, 1e-6))));
  c.run(GetParam());
}

TEST_P(Maps, NamesStayText) {
  const bool is_cpu = find_target(GetParam()).backend == "cpu";
  if (is_cpu && !is_at_hand(GetParam()) && !wants_long_tests())
    GTEST_SKIP() << "a long test; all CPUs share the source writer";
  const std::string name = "a\"b'\\\n#error */ /* ?\?/ %s {0} `é` \"\"\" '''\r\\";
  Graph g;
  const Value x = g.input(name, {g.dim(name), 2});
  g.set_origins({name});
  g.output(name + "!", gather(x, argmax(x, 0)) * 7);
  g.output(name + "?", -x);  // The usual name of its file is the other's.
  const std::string target = runnable(GetParam());
  if (const std::string reason = missing_toolchain(target); !reason.empty()) GTEST_SKIP() << reason;
  const TemporaryFolder folder;
  const Artifact artifact = compile(g, {.target = target, .output = folder.path() / "out"});
  if (const std::string reason = reason_to_skip(artifact); !reason.empty()) GTEST_SKIP() << reason;
  EXPECT_THAT(verify(g, artifact, {{name, Tensor::of<float>({2, 2}, {1, 4, 3, 2})}}),
              testing::Each(testing::Field(&OutputCheck::passed, true)));
}

TEST_P(Maps, EveryCast) {
  Cases c;
  const Dim n = c.dim({1, 203});
  for (const DType from : all_types) {
    const Value x = c.input({n}, from, sometimes(0, 4, normal(0, 300)));
    for (const DType to : all_types) c.check(fmt::format("{} to {}", from, to), cast(x, to));
  }
  const Value extremes =
      c.input({64}, DType::f32,
              one_of({NAN, HUGE_VAL, -HUGE_VAL, 3e9, -3e9, 1e19, -1e19, 65519, 65520, 1e-7, -0.0}));
  for (const DType to : all_types) c.check("extremes", cast(extremes, to));
  c.check("subnormals", cast(c.input({n}, DType::f16, uniform(-6e-5, 6e-5)), DType::f32));
  c.check("in an epilogue", cast(layer_norm(c.input({3, n})), DType::i64));
  c.check("a cast rounds", cast(cast(c.input({n}), DType::bf16), DType::f32));
  c.run(GetParam());
}

TEST_P(Maps, BroadcastsAndViews) {
  Cases c;
  const Dim rows = c.dim({1, 0, 3, 8, 2, 700, 1}),
            columns = c.dim({1, 4, 0, 9, 2049, 130, 100'003}),
            maybe_one = c.dim({5, 1, 1, 8, 1, 700, 1});
  for (const DType dtype : {DType::f32, DType::f16, DType::i64}) {
    const Value x = c.input({rows, columns}, dtype, normal(0, 9));
    c.check("row and column", x * c.input({columns}, dtype) + c.input({rows, 1}, dtype));
    c.check("transposed", transpose(x));
    c.check("reversed", slice(x, 1, -1, INT64_MIN, -1) - 1);
  }
  const Value x = c.input({rows, columns}), cube = c.input({rows, 3, 5, 4});
  c.check("either may be 1", x + c.input({maybe_one, 1}));
  c.check("sizes as numbers",
          x / (columns + 1) + cast(size_value(x.graph(), rows * 2), DType::f32));
  c.check("a reshape that must copy", relu(reshape(permute(cube, {0, 2, 1, 3}), {rows, 15, 4})));
  c.check("a reshape of a slice", reshape(slice(cube, 1, 1, 3), {rows, 2, 20}));
  c.check("tail", slice(x, 1, -3, INT64_MAX));
  c.check("repeat", broadcast_to(unsqueeze(x, 1), {rows, 2, columns}));
  c.check("the input itself", x);
  c.check("a constant", c.weight({3, 2}));
  const Value doubled = x * 2;
  c.check("twice", doubled);
  c.check("twice", doubled);
  c.check("joined to itself", concat({doubled, doubled, x}, 0));
  c.check("nested concat", concat({stack({x, -x}, 1), unsqueeze(exp(x), 1)}, 1));
  c.check("mask", where(c.input({columns}, DType::boolean, integers(0, 1)), x, -HUGE_VAL));
  c.run(GetParam());
}

TEST_P(Maps, Transposes) {
  Cases c;
  const Dim m = c.dim({1, 0, 3, 16, 131, 300}), n = c.dim({5, 2, 33, 16, 3, 270});
  for (const DType dtype : {DType::f32, DType::f16, DType::i64, DType::boolean})
    c.check("matrix", transpose(c.input({m, n}, dtype, integers(-3, 3))));
  c.check("to channels-last", permute(c.input({2, 3, m, 5}), {0, 2, 3, 1}));
  c.check("to channels-first", permute(c.input({2, m, 5, 3}), {0, 3, 1, 2}));
  c.check("reversed axes", permute(c.input({m, 3, n}), {2, 1, 0}));
  const auto turned = [&] { return transpose(c.input({n, m})); };
  c.check("with others", turned() * turned() + turned() + c.input({2, m, n}) + c.input({m, 1}));
  c.run(GetParam());
}

TEST_P(Maps, Gathers) {
  Cases c;
  const Dim batch = c.dim({1, 0, 5, 3000});
  const auto indices = [&](const Shape& shape, int64_t size, DType dtype = DType::i64) {
    return c.input(shape, dtype, integers(-size, size - 1));
  };
  for (const DType dtype : {DType::f32, DType::f16, DType::i64, DType::boolean}) {
    const Fill fill = integers(-3, 3);
    c.check("rows", gather(c.weight({50, 37}, dtype, fill), indices({batch, 2}, 50)));
    c.check("last axis",
            gather(c.input({batch, 3, 9}, dtype, fill), indices({4}, 9, DType::i32), -1));
  }
  const Value x = c.input({batch, 6, 300});
  c.check("middle axis", gather(x, c.constant(Tensor::of<int64_t>({2, 2}, {5, 0, -1, 2})), 1));
  for (const int axis : {0, 1, 2}) {
    Shape shape{3, batch, 5}, picks = shape;
    shape[axis] = 7;
    c.check("elements", x.graph().add(GatherElements{axis},
                                      {c.input(shape),
                                       indices(picks, 7, axis == 1 ? DType::i32 : DType::i64)}));
  }
  c.check("elements of whole rows",
          x.graph().add(GatherElements{1},
                        {x, broadcast_to(indices({batch, 2, 1}, 6), {batch, 2, 300})}));
  c.check("one index", gather(x, indices({}, 6), 1));
  c.check("through a transpose",
          transpose(gather(transpose(select(x, 1, 2)),
                           c.constant(Tensor::of<int64_t>({3}, {7, -2, 7})))));

  for (const DType dtype : {DType::f32, DType::f16}) {
    const Value ids = indices({batch, 60}, 11);
    std::vector<Value> stacked, ragged{c.input({batch, 3}, dtype)};
    for (int i = 0; i < 60; ++i)
      stacked.push_back(gather(c.weight({11, 16}, dtype), select(ids, 1, i)));
    for (const int64_t width : {1, 7, 64, 300})
      ragged.push_back(gather(c.weight({20, width}, dtype), indices({batch}, 20, DType::i32)));
    c.check("stacked lookups", stack(stacked, 1));
    c.check("ragged lookups", concat(ragged, 1));
  }
  c.run(GetParam());
}

}  // namespace
}  // namespace ingot::test
