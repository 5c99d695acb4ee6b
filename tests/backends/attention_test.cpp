#include <cmath>

#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class FusedAttention : public OnEachTarget {};
INGOT_ON_EACH_TARGET(FusedAttention);

TEST_P(FusedAttention, RaggedSizesAndSeveralBlocks) {
  Cases c;
  const Dim batch = c.dim({2, 1, 0, 1, 1, 3, 1, 1, 2}), m = c.dim({7, 1, 3, 5, 1300, 64, 0, 13, 2}),
            n = c.dim({17, 1, 4, 0, 700, 64, 2, 1501, 1101});
  for (const auto& [depth, values] : {std::pair(32, 32), {64, 64}, {5, 19}, {256, 256}})
    c.check(fmt::format("{} and {}", depth, values),
            attention(c.input({batch, m, depth}), c.input({batch, n, depth}),
                      c.input({batch, n, values})));
  c.check("grouped, causal", attention(c.input({batch, 4, m, 16}), c.input({batch, 2, n, 16}),
                                       c.input({batch, 2, n, 16}), {.causal = true}));
  c.check("turned, with an epilogue",
          relu(matmul(softmax(matmul(transpose(c.input({8, m})), c.input({batch, 8, n}))),
                      transpose(c.input({batch, 8, n})))) +
              c.weight({8}));
  c.run(GetParam());
}

TEST_P(FusedAttention, MasksAndRowsWithNoKey) {
  Cases c;
  const Dim m = c.dim({9, 40, 20, 3}), n = c.dim({2, 33, 1400, 0});
  const Value q = c.input({2, m, 32}), k = c.input({2, n, 32}), v = c.input({2, n, 32});
  const auto plain = [&](Value mask) {
    return matmul(softmax(matmul(c.input({2, m, 32}), transpose(k)) + mask), v);
  };
  const auto rarely_open = [&](double closed) {
    return c.input({m, n}, DType::f32, sometimes(0, 700, one_of({closed})));
  };
  c.check("zeros", attention(q, k, v, {.mask = rarely_open(-HUGE_VAL)}));
  c.check("NaN", plain(rarely_open(-HUGE_VAL)));
  c.check("even weights", plain(rarely_open(-3e38)));
  const Value poison =
      c.input({m, n}, DType::f32, sometimes(std::nan(""), 900, sometimes(HUGE_VAL, 900, normal())));
  c.check("poison shows", plain(poison));
  const Value weights = softmax(matmul(q, transpose(k)) * 0.1 + poison);
  c.check("poison is zeroed", matmul(where(is_nan(weights), 0, weights), v));
  c.check(
      "booleans",
      attention(q, k, v, {.mask = c.input({2, 1, n}, DType::boolean, integers(0, 1)), .scale = 4}));
  c.run(GetParam());
}

TEST_P(FusedAttention, SixteenBits) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    Cases c;
    const Dim m = c.dim({1, 70, 200}), n = c.dim({3, 70, 513});
    for (const int depth : {32, 64, 80, 128, 12, 512}) {
      const auto heads = [&](const Dim& length) {
        return permute(c.input({2, length, depth > 128 ? 1 : 3, depth}, dtype), {0, 2, 1, 3});
      };
      c.check(fmt::format("depth {}", depth),
              attention(heads(m), heads(n), heads(n), {.causal = depth == 64}));
    }
    c.run(GetParam());
  }
}

}  // namespace
}  // namespace ingot::test
