// No code may depend on a weight that an artifact says can be replaced.
#include <gtest/gtest.h>

#include "backends/backend.h"
#include "graph/interpreter.h"
#include "passes/pipeline.h"
#include "targets/targets.h"
#include "tests/fuzz/graphs/moves.h"
#include "tests/support/targets.h"

namespace ingot::fuzz {
namespace {

struct Compiled {
  Graph graph;
  Emitted emitted;

  Compiled(const Specimen& specimen, const DeviceProfile& target) : graph(specimen.graph()) {
    optimize(graph, std::nullopt, {}, /*keeps_weights_replaceable=*/true);
    emitted = emit(make_plan(graph, target), target);
  }

  /// Its packed weights, as they become with other sources.
  std::vector<Tensor> packed(const NamedTensors& weights) const {
    const std::function<Recipe(const Recipe&)> rebound = [&](const Recipe& recipe) {
      if (const auto* source = std::get_if<Recipe::Source>(&recipe.step()))
        return source->name.empty() ? recipe : Recipe(weights.at(source->name), source->name);
      std::vector<Recipe> operands;
      std::ranges::transform(recipe.operands(), std::back_inserter(operands), rebound);
      return Recipe(recipe.step(), recipe.dtype(), recipe.shape(), operands);
    };
    std::vector<Tensor> all;
    all.reserve(emitted.memory.weight_offsets.size());
    for (const auto& [id, offset] : emitted.memory.weight_offsets)
      all.push_back(rebound(emitted.plan.buffers[id].recipe.value()).evaluate());
    return all;
  }
};

TEST(RandomTwins, HaveTheSameCodeAndRecipes) {
  const std::vector targets{find_target("x86-avx2"), find_target("nvidia-h100")};
  int changed = 0;
  for (uint32_t seed = 0; seed < (test::wants_long_tests() ? 5000 : 300); ++seed) {
    const Specimen first = random_specimen(seed);
    const Compiled original(first, targets[seed % 2]);
    Specimen twin = first;
    for (auto& [name, value] : twin.weights) {
      if (original.graph.weights().at(name).is_fixed || !is_float(value.dtype())) continue;
      std::vector<float> elements = value.to_vector<float>();
      for (float& x : elements) x = x * 0.75F + 0.0625F;
      value = Tensor::of(value.shape(), elements).cast(value.dtype());
      ++changed;
    }
    const Compiled again(twin, targets[seed % 2]);
    ASSERT_TRUE(original.emitted.tree.files == again.emitted.tree.files) << "seed " << seed;
    ASSERT_TRUE(original.packed(twin.weights) == again.packed(twin.weights)) << "seed " << seed;
  }
  EXPECT_GT(changed, 300);
}

}  // namespace
}  // namespace ingot::fuzz
