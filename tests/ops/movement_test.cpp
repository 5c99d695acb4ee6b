// The ops that only move elements: views, concat and the gathers.
#include "tests/ops/fixture.h"

namespace ingot {
namespace {

using Movement = OpTest;

TEST_F(Movement, ReshapeWorksOnFormulas) {
  const Value x = any({batch, seq, 6});
  EXPECT_EQ(type_of(reshape(x, {-1, 2, seq})), "f32[3*batch, 2, seq]");
  EXPECT_EQ(type_of(flatten(x, 1)), "f32[batch, 6*seq]");
  EXPECT_EQ(type_of(unsqueeze(x, -1)), "f32[batch, seq, 6, 1]");
  EXPECT_EQ(squeeze(unsqueeze(x, 1), 1).type(), x.type());
  EXPECT_EQ(reshape(x, x.shape()), x);
  EXPECT_TRUE(symbolic.checks().empty());
  reshape(x, {-1, 4});
  EXPECT_EQ(symbolic.checks().size(), 1);
}

TEST_F(Movement, ViewsRefuseWhatCannotBe) {
  const Value x = any({2, 3});
  EXPECT_REFUSED(reshape(x, {4}), "cannot reshape [2, 3] to [4]: 6 elements against 4");
  EXPECT_REFUSED(reshape(x, {-1, 4}), "4 does not divide 6 elements");
  EXPECT_REFUSED(reshape(x, {-1, -1}), "only one size may be -1");
  EXPECT_REFUSED(reshape(x, {-2, -3}), "negative size");
  EXPECT_REFUSED(flatten(x, 1, 0), "comes after");
  EXPECT_REFUSED(squeeze(x, 0), "its size is not 1");
  EXPECT_REFUSED(permute(x, {0, 0}), "[0, 0] is no order of the axes of [2, 3]");
  EXPECT_REFUSED(broadcast_to(x, {2, 6}), "does not broadcast: [2, 3] to [2, 6]");
  EXPECT_REFUSED(slice(x, 0, 0, 1, 0), "the step is 0");
  EXPECT_REFUSED(select(x, 1, 3), "position 3 is outside axis 1");
}

TEST_F(Movement, ViewsMoveElements) {
  const Value x = given(counting({2, 1, 3}));
  EXPECT_EQ(result_of(permute(x, {2, 0, 1})), floats({3, 2, 1}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(result_of(transpose(x)), counting({2, 3, 1}));
  EXPECT_EQ(result_of(select(x, 2, -1)), floats({2, 1}, {2, 5}));
  EXPECT_EQ(result_of(broadcast_to(select(x, 0, 1), {2, 3})), floats({2, 3}, {3, 4, 5, 3, 4, 5}));
  EXPECT_EQ(inverse_order({2, 0, 1}), (Axes{1, 2, 0}));
}

/// Python's `list(range(size))[start:end:step]`.
std::vector<float> python_slice(int64_t size, int64_t start, int64_t end, int64_t step) {
  const auto resolved = [&](int64_t position) {
    if (position < -size) return int64_t{step > 0 ? 0 : -1};
    if (position >= size) return step > 0 ? size : size - 1;
    return position < 0 ? position + size : position;
  };
  std::vector<float> picked;
  for (int64_t i = resolved(start); step > 0 ? i < resolved(end) : i > resolved(end); i += step)
    picked.push_back(static_cast<float>(i));
  return picked;
}

TEST_F(Movement, SliceOfADynamicAxisIsPythons) {
  const Extents positions{INT64_MIN, -4, -1, 0, 2, INT64_MAX};
  for (const int64_t step : {-2, -1, 1, 3}) {
    for (const int64_t start : positions) {
      for (const int64_t end : positions) {
        Graph g;
        g.output("y", slice(g.input("x", {g.dim("n")}), 0, start, end, step));
        for (const int64_t size : {0, 1, 3, 7}) {
          EXPECT_EQ(evaluate_reference(g, {{"x", counting({size})}}).at("y").to_vector<float>(),
                    python_slice(size, start, end, step))
              << fmt::format("{}:{}:{} of {}", start, end, step, size);
        }
      }
    }
  }
}

TEST_F(Movement, ConcatJoinsAlongOneAxis) {
  const Value a = given({2, 1}, {1, 2}), b = given({2, 2}, {3, 4, 5, 6});
  EXPECT_EQ(result_of(concat({a, given({2, 0}, {}), -b}, -1)),
            floats({2, 3}, {1, -3, -4, 2, -5, -6}));
  EXPECT_EQ(result_of(stack({a, a}, 1)), floats({2, 2, 1}, {1, 1, 2, 2}));
  EXPECT_EQ(type_of(concat({any({batch, seq}), any({batch, 2})}, 1)), "f32[batch, seq + 2]");
  EXPECT_REFUSED(concat({a, b}, 0), "parts joined on axis 0 differ on axis 1: [2, 1] and [2, 2]");
  EXPECT_REFUSED(concat({a, cast(a, DType::i32)}, 0), "differ in type or rank");
  EXPECT_REFUSED(concat({}, 0), "nothing to join");
}

TEST_F(Movement, GatherWrapsNegativeIndicesAndRefusesOthers) {
  const Value x = given(counting({2, 3}));
  EXPECT_EQ(result_of(gather(x, given(integers({2, 1}, {-1, 0})), 1)),
            floats({2, 2, 1}, {2, 0, 5, 3}));
  EXPECT_EQ(result_of(gather(x, given(Tensor::of<int32_t>({}, {1})))), floats({3}, {3, 4, 5}));
  EXPECT_EQ(result_of(gather(x, given(integers({0}, {})))), floats({0, 3}, {}));
  EXPECT_REFUSED(gather(x, given(integers({}, {-3}))),
                 "index -3 is out of range for an axis of size 2");
  EXPECT_REFUSED(gather(x, x), "indices must be i64 or i32");
  EXPECT_REFUSED(result_of(gather(x, given(integers({}, {1})) + 1)), "index 2 is out of range");
  EXPECT_EQ(dims_of(gather(any({batch, 9, 4}), any({seq, 2}, DType::i64), 1)),
            "outer=batch indices=2*seq inner=4");
}

TEST_F(Movement, MultiGatherJoinsRows) {
  const Value narrow = given({2, 1}, {10, 20}), wide = given(counting({3, 2}));
  const Value first = given(integers({2}, {1, 0})), second = given(integers({2}, {-1, 1}));
  Graph& g = narrow.graph();
  const Value joined = g.add(MultiGather{}, {narrow, first, wide, second});
  EXPECT_EQ(result_of(joined), floats({2, 3}, {20, 4, 5, 10, 2, 3}));
  EXPECT_EQ(dims_of(joined), "M=2");
  EXPECT_REFUSED(g.add(MultiGather{}, {narrow}), "takes pairs");
  EXPECT_REFUSED(g.add(MultiGather{}, {narrow, first, wide, given(integers({1}, {0}))}),
                 "one type and length");
}

TEST(SliceFormulas, StayShortThroughManyLayers) {
  Graph g;
  const Dim t = g.dim("t");
  Value cropped = g.input("x", {t}), shifted = cropped, reversed = cropped;
  for (int layer = 0; layer < 30; ++layer) {
    cropped = slice(cropped, 0, 1, -1);
    shifted = shifted + concat({g.constant(Tensor(DType::f32, {1})), slice(shifted, 0, 0, -1)}, 0);
    reversed = slice(reversed, 0, -2, INT64_MIN, -1);
  }
  EXPECT_EQ(cropped.size(0), max(t - 60, 0));
  EXPECT_EQ(shifted.size(0), t);
  EXPECT_EQ(reversed.size(0), max(t - 30, 0));
}

TEST(SliceFormulas, OneThatIsNestedTooDeepIsRefused) {
  Dim size = Dim::symbol("n");
  const auto grow = [&] {
    for (int layer = 0; layer < 5000; ++layer) size = floor_div(size * size, size + 3);
  };
  EXPECT_THAT(grow, testing::ThrowsMessage<Error>(testing::HasSubstr("--dim NAME=N")));
}

TEST_F(OpTest, APadsFillMustBeOfItsType) {
  EXPECT_REFUSED(pad(any({2}, DType::i32), {1}, {1}, Pad::Mode::constant, 1.5),
                 "the fill 1.5 is not a value of type i32");
}

}  // namespace
}  // namespace ingot
