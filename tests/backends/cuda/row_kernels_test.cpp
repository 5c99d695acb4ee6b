// Softmax, the norms and attention.
#include <cmath>

#include "ops/group_norm.h"
#include "tests/backends/cuda/kernel_test.h"

namespace ingot::gpu {
namespace {

class CudaRows : public KernelTest {};
INGOT_IN_EACH_FLOAT_TYPE(CudaRows);

TEST_P(CudaRows, OfDynamicLength) {
  const Value x = input({m, k});
  output("softmax", softmax(x));
  output("log", log_softmax(x));
  output("layer", layer_norm(x, input({k}), input({k})));
  output("rms", rms_norm(x) + input({m, k}));
  check(sizes_of({{3, 0, 0},
                  {0, 0, 8},
                  {1, 0, 2},
                  {5, 0, 8},
                  {9, 0, 197},
                  {3, 0, 1032},
                  {2, 0, 2056},
                  {2, 0, 20000}}));
}

TEST_P(CudaRows, OfStaticLength) {
  for (const int length : {2, 7, 24, 100, 768, 1030, 4096, 50257}) {
    const Value x = input({m, length});
    output("softmax", softmax(x));
    output("layer", layer_norm(x, weight({length}), weight({length})));
  }
  check(sizes_of({{1, 0, 0}, {35, 0, 0}}));
}

TEST_P(CudaRows, GroupNormsOfImages) {
  reached_configs = {"GroupNormConfig"};
  for (const auto& [channels, groups] :
       {std::pair{320, 32}, {64, 64}, {9, 3}, {512, 1}, {1032, 1}}) {
    const Value normed = graph.add(GroupNorm{groups, 1e-5}, {input({m, n, channels})});
    output("groups", relu(normed * weight({channels}) + input({m, 1, channels})));
  }
  output("strided", graph.add(GroupNorm{4, 1e-5}, {transpose(input({m, 16, n}))}));
  check(sizes_of({{0, 3, 0}, {2, 0, 0}, {1, 1, 0}, {3, 37, 0}, {1, 1100, 0}, {2, 2100, 0}}));
}

TEST_P(CudaRows, AttentionOfEachHeadSize) {
  const Value keep = input({m, n}, DType::boolean), bias = input({2, 1, n}, DType::f32);
  for (const auto& [d, e] :
       {std::pair{5, 3}, {32, 32}, {80, 40}, {128, 128}, {256, 200}, {512, 328}})
    output("heads",
           fused_attention(input({2, m, d}), input({2, n, d}), input({2, n, e}), keep, bias));
  check(sizes_of(
      {{0, 3, 0}, {3, 0, 0}, {1, 1, 0}, {1, 300, 0}, {17, 65, 0}, {290, 1, 0}, {290, 131, 0}}));
}

TEST_P(CudaRows, AttentionOverViews) {
  const Value merged = permute(input({k, m, 3, 4, 64}), {2, 0, 3, 1, 4});
  const Value q = select(merged, 0, 0), keys = select(merged, 0, 1), v = select(merged, 0, 2);
  const Value keep = input({k, 1, 1, m}, DType::boolean), bias = input({m, m}, DType::f32);
  output("merged", permute(fused_attention(q, keys, v, keep, bias), {0, 2, 1, 3}));
  output("rows without keys are NaN", fused_attention(q, keys, v, less(bias, -3.5), bias, false));
  output("masked by a huge bias",
         fused_attention(q, keys, v, keep, where(less(bias, 3.9), -3e38, bias)));
  output("transposed keys", fused_attention(q, transpose(input({k, 1, 64, m})), v, keep, bias));
  check(sizes_of({{1, 0, 1}, {7, 0, 3}, {64, 0, 1}, {128, 0, 2}, {197, 0, 1}}));
}

TEST_P(CudaRows, AttentionOverManyTiles) {
  profile.workers = 3;
  if (GetParam() != DType::f32) reached_configs = {".warpgroups = 1", ".warpgroups = 2"};
  const Value keys = iota(graph, n), queries = unsqueeze(iota(graph, m), 1);
  const Value window = logical_and(less(keys, queries - 20), less(queries - 170, keys));
  const auto heads = [&](int depth, const AttentionOptions& options) {
    output("heads",
           attention(input({2, m, depth}), input({2, n, depth}), input({2, n, depth}), options));
  };
  heads(40, {});
  heads(160, {.causal = true});
  heads(64, {.mask = window});
  heads(80, {.mask = less(keys, input({2, 1, 1}, DType::i64) * 70)});
  const Value padding = input({2, 1, n}, DType::i64);
  heads(64, {.mask = greater(padding, -4), .causal = true});
  heads(128, {.mask = logical_and(greater(cumsum(abs(padding), -1), 350), greater(padding, -9))});
  check(sizes_of({{40, 77, 0}, {128, 256, 0}, {600, 530, 0}}));
}

TEST_P(CudaRows, AttentionWithABiasForEachKey) {
  profile.workers = 3;
  const Value keys = iota(graph, n), lengths = abs(input({4, 1, 1}, DType::i64)) * 70;
  const auto heads = [&](Value is_padding, const Argument& bias, bool causal) {
    const Value q = input({4, m, 64}), zeros = cast(keys * 0, GetParam());
    output("heads", attention(q, input({4, n, 64}), input({4, n, 64}),
                              {.mask = where(is_padding, bias, zeros), .causal = causal}));
  };
  const double lowest = GetParam() == DType::f16 ? -65504 : -3e38;
  heads(greater(keys, lengths), lowest, false);
  heads(greater(keys, lengths), -HUGE_VAL, false);
  heads(less(keys, lengths), input({4, 1, n}), true);
  // The first queries see only padding, and f16 would leave their scores few digits.
  if (GetParam() != DType::f16) heads(less(keys, lengths), lowest, true);
  check(sizes_of({{40, 77, 0}, {384, 384, 0}, {600, 530, 0}}));
}

TEST_P(CudaRows, CausalAttentionInGroups) {
  const Value q = input({k, 4, m, 64}), keys = input({k, 2, m, 64}), v = input({k, 2, m, 64});
  output("causal", attention(q, keys, v, {.causal = true}));
  check(sizes_of({{1, 0, 1}, {7, 0, 3}, {197, 0, 1}}));
}

}  // namespace
}  // namespace ingot::gpu
