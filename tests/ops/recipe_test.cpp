// Recipes against the same work on whole tensors, at sizes that take several blocks.
#include <gmock/gmock.h>

#include <random>

#include "ops/constants.h"
#include "ops/ops.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

/// The same elements, but not as a source, so that views must find the boxes that they read.
Recipe computed(const Tensor& x) { return Recipe(x.cast(DType::f64)).cast(x.dtype()); }

/// Large tensors are not printed.
#define EXPECT_SAME(recipe, tensor) EXPECT_TRUE((recipe).evaluate() == (tensor))

TEST(Recipes, AViewReadsTheRightElementsOfWhatIsComputed) {
  std::mt19937 random;
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  };
  const Tensor x = counting({5, 1, 7, 4, 6});
  for (int round = 0; round < 2000; ++round) {
    Extents shape, strides;
    int64_t first = 0, last = 0;
    for (int64_t axes = between(0, 4); axes > 0; --axes) {
      const int64_t count = between(1, 5), stride = between(-45, 45);
      shape.push_back(count);
      strides.push_back(stride);
      (stride < 0 ? first : last) += stride * (count - 1);
    }
    const int64_t offset = between(-first, x.size() - 1 - last);
    ASSERT_EQ(computed(x).viewed(shape, strides, offset).evaluate(),
              x.strided_copy(shape, strides, offset))
        << fmt::format("{} {} {}", shape, strides, offset);
  }
}

TEST(Recipes, BlocksAreSmallAndInOrder) {
  const Tensor x = counting({3, 701, 301});
  const Recipe turned = computed(x).transposed({2, 0, 1});
  std::vector<float> all;
  int blocks = 0;
  turned.for_each_block([&](const Tensor& block) {
    EXPECT_LE(block.bytes().size(), 1 << 20);
    std::ranges::copy(block.values<float>(), std::back_inserter(all));
    ++blocks;
  });
  EXPECT_GT(blocks, 2);
  EXPECT_TRUE(Tensor::of(turned.shape(), all) == x.transposed({2, 0, 1}));
}

TEST(Recipes, JoinsPicksAndBytesCrossBlocks) {
  const Tensor a = counting({700, 401}), b = counting({301, 401}),
               order = integers({3}, {400, -2, 0});
  const Tensor both = Concat{0}.evaluate({std::vector{a, b}, {}});
  EXPECT_SAME(Recipe::join({computed(a), b}, 0), both);
  EXPECT_SAME(computed(a).padded(1, 403),
              Concat{1}.evaluate({std::vector{a, Tensor(DType::f32, {700, 2})}, {}}));
  EXPECT_SAME(computed(both).picked(1, order), Gather{1}.evaluate({std::vector{both, order}, {}}));
  const Tensor wide = counting({140'001}, DType::i64);
  const Recipe halves(Recipe::Reinterpret{}, DType::i32, {2 * wide.size()}, {wide});
  EXPECT_TRUE(halves.evaluate().raw() == wide.raw());
}

TEST(Recipes, ANodeGivesWhatTheReferenceDoes) {
  Graph g;
  const auto small = [&](const Extents& shape) {
    Tensor x = counting(shape);
    for (float& element : x.values<float>()) element = std::fmod(element, 7.0F) - 3;
    return g.constant(x);
  };
  const Value tall = small({700, 400});
  for (const Value node :
       {addmm(small({500}), small({2, 1, 300, 3}), small({1, 500, 3}), 2, 0.5, Layout::rcr),
        gemm(small({3, 2}), small({4, 3, 5}), Layout::crr), sum(tall, {0}), mean(tall, {1}, true),
        amax(tall), slice(tall, 1, 390, 3, -7), tall / small({400}), less(tall, small({700, 1}))}) {
    std::vector<Recipe> operands;
    for (const Value operand : node.operands()) operands.push_back(recipe_of(operand));
    EXPECT_SAME(apply_to_recipes(node, operands).value(), result_of(node)) << to_string(node.op());
  }
}

TEST(Recipes, NamedWeightsAreEqualOnlyByName) {
  const Tensor x = counting({2, 3});
  const auto turned = [](const Recipe& recipe) { return recipe.transposed({1, 0}); };
  EXPECT_TRUE(turned(x).has_elements_of(turned(counting({2, 3}))));
  EXPECT_TRUE(turned({x, "a"}).has_elements_of(turned({x, "a"}).reshaped({6})));
  EXPECT_FALSE(turned({x, "a"}).has_elements_of(turned({x, "b"})));
  EXPECT_FALSE(turned({x, "a"}).has_elements_of(turned(x)));
  EXPECT_FALSE(turned(x).has_elements_of(x));
}

TEST(Recipes, ABoundRefusesAndFlushes) {
  const Recipe x(floats({3}, {1e-40F, -2, 5}), "w");
  EXPECT_FALSE(x.bounded({0, 5}));
  EXPECT_EQ(x.bounded({1e-38F, 6}).value().evaluate(), floats({3}, {0, -2, 5}));
  EXPECT_REFUSED(Recipe(Recipe::Bound{0, 3}, DType::f32, {3}, {x}).evaluate(), "'w' holds 5");
}

TEST(Recipes, AStepThatDoesNotFitIsRefused) {
  const Recipe x(counting({2, 3}));
  EXPECT_REFUSED(x.viewed({2, 3}, {3, 1}, 1), "does not fit");
  EXPECT_REFUSED(x.viewed({2}, {-1}), "does not fit");
  EXPECT_REFUSED(Recipe::join({x, x.transposed({1, 0})}, 0), "does not fit");
  EXPECT_REFUSED(Recipe::multiply(x.reshaped({1, 2, 3}), x.reshaped({1, 2, 3}), DType::f32),
                 "does not fit");
}

}  // namespace
}  // namespace ingot
