#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class ScansAndPads : public OnEachTarget {};
INGOT_ON_EACH_FULL_TARGET(ScansAndPads);

TEST_P(ScansAndPads, MatchTheReference) {
  Cases c;
  const Dim rows = c.dim({3, 0, 1, 70}), length = c.dim({21, 5, 1, 300});
  const Value x = c.input({rows, length, 3}), flat = c.input({rows, length});
  const Value counts = c.input({rows, length}, DType::i64, integers(-(1LL << 40), 1LL << 40));
  c.check("middle axis", cumsum(x, 1));
  c.check("first axis, backward", cumsum(x, 0, true, true));
  c.check("last axis, with an epilogue", cumsum(flat, 1, true) * flat);
  c.check("strided, backward", cumsum(transpose(flat), 1, false, true));
  c.check("i64", cumsum(counts, -1, true, true));
  c.check("i32", cumsum(c.input({length, 9}, DType::i32, integers(INT32_MIN, INT32_MAX)), 0));
  c.check("f16", cumsum(c.input({4096}, DType::f16, one_of({1})), 0));
  c.check("infinity", cumsum(c.input({40}, DType::f32, sometimes(INFINITY, 9, normal())), 0));
  c.check("a million terms", cumsum(c.input({1 << 20}, DType::f32, one_of({0.1})), 0));
  c.check("a million terms down", cumsum(c.input({1 << 19, 2}, DType::f32, one_of({0.1})), 0));
  c.check("several strips",
          cumsum(c.input({35, 1100}, DType::f32, sometimes(INFINITY, 900, normal())), 0));
  const Value cancelling = c.input({40, 40}, DType::f32, one_of({1e8, -1e8, 1, 0}));
  for (const int axis : {0, 1})
    c.check("small beside large", fmod(clamp(cumsum(cancelling, axis), -99, 99), 99));
  c.check("iota", cast(iota(flat.graph(), length), DType::f32) * 0.5);

  using enum Pad::Mode;
  c.check("constant", pad(x, {1, rows, -1}, {0, 2, 2}, constant, 1.5));
  c.check("a value as the fill",
          pad(counts, {0, 1}, {2, 0}, constant, c.input({}, DType::i64, one_of({7}))));
  for (const Pad::Mode mode : {reflect, edge, wrap})
    c.check("wider than the axis", pad(x, {0, 2, 7}, {0, 11, 1}, mode));
  c.run(GetParam());
}

}  // namespace
}  // namespace ingot::test
