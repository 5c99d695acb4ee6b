// Branches, loops, sizes that depend on data, and the ops and types that came with them.
#include "ops/flow.h"
#include "ops/positions.h"
#include "targets/targets.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class Flow : public OnEachTarget {
 protected:
  void SetUp() override {
    if (find_target(GetParam()).backend == "triton") GTEST_SKIP() << "Triton refuses these";
  }
};
INGOT_ON_EACH_TARGET(Flow);

TEST_P(Flow, Branches) {
  Cases c;
  const Dim n = c.dim({3, 0, 40, 1, 7, 2});
  const Value x = c.input({n, 24}), shared = exp(x);
  Graph& g = x.graph();
  const auto either = [&](const Dim& condition, auto if_true, auto if_false) {
    const auto inside = [&](const Dim& holds, auto build) {
      const Branch branch(g, holds);
      return build();
    };
    const Value first = inside(condition, if_true);
    return choose(condition, first, inside(1 - condition, if_false));
  };
  const Dim is_long = min(max(n - 4, 0), 1),
            flag = read_condition(c.input({}, DType::boolean, integers(0, 1)));
  c.check("a branch that short inputs would fail",
          either(is_long, [&] { return select(shared, 0, 4); }, [&] { return sum(x, {0}); }));
  const auto signal = [&] { return unsqueeze(transpose(x), 0); };
  c.check("a rebuilt node that short inputs would fail",
          either(is_long, [&] { return relu(conv(signal(), c.weight({2, 24, 5}))); }, signal));
  c.check("sizes that differ", relu(either(
                                   flag, [&] { return concat({x, shared}, 0); },
                                   [&] { return matmul(x, c.weight({24, 24})); })));
  c.check("nested, with a count inside",
          either(
              1 - flag,
              [&] {
                return either(
                    is_long, [&] { return gather(flatten(x), true_positions(greater(x, 0))); },
                    [&] { return flatten(shared); });
              },
              [&] { return c.weight({5}); }));
  c.run(GetParam());
}

TEST_P(Flow, Loops) {
  Cases c;
  const Dim turns = c.dim({3, 0, 1, 17}), n = c.dim({2, 5, 0, 33});
  const Value x = c.input({n, 16}), rows = c.input({turns, n, 16}),
              w = c.weight({16, 16}, DType::f32, normal(0, 0.2));
  Graph& g = x.graph();

  LoopBuilder swapping(g, turns, {x, -x}, {rows});
  const Value newer =
      tanh(matmul(swapping.carried(1), w) + swapping.carried(0) * swapping.step_of(0));
  for (const Value result :
       swapping.finish({swapping.carried(1), newer}, {swapping.carried(0), newer}))
    c.check("values change places", result);

  LoopBuilder growing(g, max_size, {slice(x, 0, 0, 0)}, {x}, {{0, 0}});
  const Value longer = concat({growing.carried(0) * 0.5, growing.read(0) + growing.turn()}, 0);
  const Dim goes_on = read_condition(less(size_value(g, growing.turn()), turns));
  for (const Value result : growing.finish({longer}, {sum(longer, {0})}, goes_on))
    c.check("it grows until a condition ends it", result);

  LoopBuilder outer(g, turns, {x}, {});
  LoopBuilder inner(g, outer.turn(), {outer.carried(0)}, {});
  const Value inner_sum =
      sum(inner.finish({sin(inner.carried(0))}, {inner.carried(0)}).back(), {0});
  c.check("nested", outer.finish({outer.carried(0) + inner_sum * 0.01}, {}).front());
  LoopBuilder only_if_long(g, max(n - 4, 0), {sum(x, {0})}, {x});
  c.check("a body that would fail makes no turn",
          only_if_long.finish({only_if_long.carried(0) + select(only_if_long.read(0), 0, 4)}, {})
              .front());
  c.check("a constant that only a body read before", w);
  c.run(GetParam());
}

TEST_P(Flow, ALoopInABranchCarriesValuesOfDifferentSizes) {
  Cases c;
  const Dim turns = c.dim({3, 0, 5});
  const Value narrow = c.input({4, 8}), wide = c.input({4, 64});
  const Dim flag = read_condition(greater(sum(c.input({turns}) * 0) + turns, 1));
  std::vector<Value> last;
  {
    const Branch branch(narrow.graph(), flag);
    LoopBuilder loop(narrow.graph(), turns, {narrow, wide}, {});
    const auto layer = [&](Value x, int64_t n) {
      return tanh(matmul(x, c.weight({8, n}, DType::f32, normal(0, 0.3))));
    };
    const Value next = layer(layer(loop.carried(0), 8), 8);
    last = loop.finish({next, layer(next, 64) + loop.carried(1)}, {});
  }
  c.check("narrow", choose(flag, last[0], narrow));
  c.check("wide", choose(flag, last[1], wide));
  c.run(GetParam());
}

TEST_P(Flow, RankingsAndScatters) {
  Cases c;
  const Dim rows = c.dim({1, 0, 5, 70}), n = c.dim({9, 4, 700, 33});
  for (const DType dtype : {DType::f32, DType::f16, DType::i64}) {
    const Value x = c.input(
        {rows, n}, dtype,
        is_float(dtype) ? sometimes(NAN, 9, one_of({0.0, -0.0, 1, -2, 3.5})) : integers(-3, 3));
    c.check("largest", top_k(x, 4).indices);
    c.check("all, smallest first", top_k(transpose(x), n, 0, false).indices);
    const Value terms = c.input({rows, 9}, dtype, integers(-3, 3)),
                places = c.input({rows, 9}, DType::i32, integers(-4, 3));
    c.check("repeats add up",
            scatter(c.input({rows, n}, dtype, integers(-3, 3)), places, terms, 1, Combine::add));
  }
  const Value table = c.input({4, n}),
              lines = broadcast_to(c.input({rows, 1}, DType::i64, integers(-4, 3)), {rows, n});
  c.check("whole rows", scatter(table, lines, c.input({rows, n}), 0, Combine::max) - table);
  c.check("one row",
          scatter(table, filled(table.graph(), {1, n}, DType::i64, -2), c.input({1, n})));
  c.check("boxes",
          non_max_suppression(c.input({2, n, 4}, DType::f32, integers(0, 9)),
                              c.input({2, rows, n}, DType::f32, integers(0, 20)), 12, 0.3, 4.0));
  c.run(GetParam());
}

TEST_P(Flow, NarrowIntegersAndDoubles) {
  Cases c;
  const Dim n = c.dim({1, 37, 200});
  const Value reals = c.input({n}, DType::f32, sometimes(NAN, 9, normal(0, 200)));
  for (const DType dtype : {DType::u8, DType::i8, DType::i16, DType::u16}) {
    const Value x = cast(c.input({n, 3}, DType::i64, integers(-70000, 70000)), dtype),
                y = c.input({n, 3}, dtype, integers(1, 100));
    c.check("each step wraps", transpose((x * y + x) / y));
    c.check("a cast saturates", cast(reals, dtype));
    c.check("compared and reduced", where(less(x, y), amax(x, {0}), y));
  }
  const Value small = c.input({n, 20}, DType::f64), x = 1 + small * 1e-10;
  // f32 would give zeros.
  const auto magnified = [&](Value y, double around) { return (y - around) * 1e10; };
  c.check(
      "elementwise",
      magnified(exp(log(transpose(x))) / sqrt(x.graph().constant(Tensor::of<double>({}, {1}))), 1));
  c.check("mean",
          magnified(mean(x, {1}), 1) + magnified(sum(x, {1}), 20) + magnified(amax(x, {1}), 1));
  c.check("product", magnified(matmul(x, transpose(x)), 20));
  c.check("running sums", magnified(select(cumsum(x, 1), 1, -1), 20));
  c.check("argmax", argmax(x, 1));
  c.check("softmax", magnified(softmax(x), 0.05));
  c.check("to integers", cast(small * 1e19, DType::i64) / (int64_t{1} << 40));
  c.run(GetParam());
}

}  // namespace

}  // namespace ingot::test
