// Whole decoders, token by token, against the reference with its caches passed by hand.
#include "artifact/manifest.h"
#include "ops/ops.h"
#include "tests/support/closeness.h"
#include "tests/support/fills.h"
#include "tests/support/targets.h"

namespace ingot::test {
namespace {

struct Family {
  int64_t heads = 4, key_heads = 2, depth = 64, window = 0, layers = 1;
  bool centres = false;  ///< A layer norm, biases, and a rotation of neighbours.
};

class DecoderGraph {
 public:
  static constexpr int64_t width = 256, inner = 288, words = 272;

  explicit DecoderGraph(const Family& family) : family_(family) {
    Value x = gather(weight({words, width}, 1), graph.input("ids", {batch_, seq_}, DType::i64));
    const Value positions = unsqueeze(iota(graph, seq_) + past_, 1),
                keys = iota(graph, past_ + seq_);
    const Value mask = graph.input("mask", {batch_, graph.dim("total")}, DType::boolean);
    is_seen_ =
        logical_and(less_equal(keys, positions), reshape(mask, {batch_, 1, 1, past_ + seq_}));
    if (family.window > 0)
      is_seen_ = logical_and(is_seen_, greater(keys, positions - family.window));
    const Value angles = cast(positions, DType::f32) * weight({family.depth / 2}, 0.3);
    cosines_ = cos(angles);
    sines_ = sin(angles);
    for (int layer = 0; layer < family.layers; ++layer) {
      x = x + self_attention(normed(x));
      const Value y = normed(x);
      x = x + projected(silu(projected(y, inner)) * projected(y, inner), width);
    }
    graph.output("logits", projected(normed(x), words));
    for (const std::string& cache : caches) graph.state(cache, cache + " next");
  }

  Graph graph;
  std::vector<std::string> caches;

 private:
  Value weight(const Extents& shape, double deviation) {
    return graph.constant(random_tensor(shape, DType::f32, normal(0, deviation), random_));
  }
  Value projected(Value x, int64_t columns) {
    const Value y = matmul(x, weight({x.size(-1).value(), columns}, 0.05));
    return family_.centres ? y + weight({columns}, 0.1) : y;
  }
  Value normed(Value x) {
    const Value scale = 1 + weight({width}, 0.1);
    return family_.centres ? layer_norm(x, scale, weight({width}, 0.1)) : rms_norm(x, scale);
  }
  Value rotated(Value x) const {
    const int64_t depth = family_.depth;
    const bool by_twos = family_.centres;
    const Value a = by_twos ? slice(x, -1, 0, depth, 2) : slice(x, -1, 0, depth / 2),
                b = by_twos ? slice(x, -1, 1, depth, 2) : slice(x, -1, depth / 2, depth);
    const std::vector parts{a * cosines_ - b * sines_, b * cosines_ + a * sines_};
    return by_twos ? flatten(stack(parts, -1), 3) : concat(parts, -1);
  }
  Value cached(Value fresh) {
    const std::string name = caches.emplace_back(fmt::format("cache {}", caches.size()));
    const Value all =
        concat({graph.input(name, {batch_, family_.key_heads, past_, family_.depth}), fresh}, 2);
    graph.output(name + " next", all);
    return all;
  }
  Value self_attention(Value x) {
    const auto heads = [&](int64_t count) {
      const Value all = projected(x, count * family_.depth);
      return transpose(reshape(all, {batch_, seq_, count, family_.depth}), 1, 2);
    };
    const Value q = rotated(heads(family_.heads)), k = cached(rotated(heads(family_.key_heads))),
                v = cached(heads(family_.key_heads));
    return projected(flatten(transpose(attention(q, k, v, {.mask = is_seen_}), 1, 2), 2), width);
  }

  Family family_;
  std::mt19937 random_;
  Dim batch_ = graph.dim("batch"), seq_ = graph.dim("seq"), past_ = graph.dim("past");
  Value is_seen_, cosines_, sines_;
};

/// Feeds runs of so many tokens, to sequences of which the last is padded on the left.
void expect_right_tokens(Model model, const DecoderGraph& decoder, const Family& family,
                         int64_t batch, int64_t cached, const Extents& runs, Precision precision) {
  std::mt19937 random;
  NamedTensors caches;
  for (const std::string& name : decoder.caches)
    caches.emplace(name, random_tensor({batch, family.key_heads, cached, family.depth}, DType::f32,
                                       normal(), random));
  if (cached > 0) model.set_state(caches);
  const int64_t padding = batch > 1 ? cached / 2 + 2 : 0;
  for (const int64_t count : runs) {
    const int64_t total = model.length() + count;
    std::vector<int64_t> mask(batch * total, 1);
    std::fill_n(mask.end() - total, padding, 0);
    NamedTensors inputs{
        {"ids", random_tensor({batch, count}, DType::i64, integers(0, 271), random)},
        {"mask", Tensor::of({batch, total}, mask).cast(DType::boolean)}};
    const NamedTensors got = model.run(inputs);
    inputs.merge(caches);
    const NamedTensors want = evaluate_reference(decoder.graph, inputs);
    for (const std::string& name : decoder.caches) caches.emplace(name, want.at(name + " next"));
    expect_close(got, {{"logits", want.at("logits")}}, {{"logits", precision}},
                 fmt::format("with {} new of {}", count, total));
  }
  for (const auto& [name, cache] : caches)
    expect_close(model.get_state(), {{name, cache}}, {{name, precision}});
}

class Decoders : public OnEachTarget {
 protected:
  void SetUp() override {
    if (!is_at_hand(GetParam()) && !(wants_long_tests() && GetParam() == "portable"))
      GTEST_SKIP() << "a session needs the device itself";
  }

  Manifest check(const Family& family, CompileOptions options, Precision precision) const {
    const DecoderGraph decoder(family);
    options.target = runnable(GetParam());
    options.output = folder.path() / "decoder";
    const Artifact artifact = compile(decoder.graph, options);
    const auto feed = [&](int threads, int64_t batch, int64_t cached, const Extents& runs) {
      expect_right_tokens(artifact.load({.threads = threads}), decoder, family, batch, cached, runs,
                          precision);
    };
    feed(1, 1, 0, {1, 61, 1, 2, 1});
    feed(3, 3, 0, {5, 1, 2});
    feed(3, 1, 1100, {1, 3});
    feed(3, 2, 300, {1, 19});
    return read_manifest(artifact.folder());
  }

  TemporaryFolder folder;
};
INGOT_ON_TARGETS(Decoders, "x86-avx2", "portable", "x86-avx512", "nvidia-h100");

TEST_P(Decoders, WindowsBiasesAndTurnedNeighbours) {
  check({.heads = 3, .key_heads = 3, .depth = 40, .window = 37, .centres = true}, {}, DType::f32);
}

TEST_P(Decoders, ALayerTakesFiveSteps) {
  const Manifest manifest = check({.layers = 2}, {.precision = DType::f16}, DType::f16);
  std::vector<int> attentions;
  for (int i = 0; const auto& step : manifest.steps) {
    if (step.kernel.starts_with("attention")) attentions.push_back(i);
    ++i;
  }
  ASSERT_EQ(attentions.size(), 2);
  EXPECT_EQ(attentions[1] - attentions[0], 5);
}

TEST_P(Decoders, SixteenBitsWithAWindow) {
  check({.heads = 8, .key_heads = 1, .depth = 128, .window = 70, .centres = true},
        {.precision = DType::bf16}, DType::bf16);
}

// Rounded activations lie as far from the floats as bf16 may.
TEST_P(Decoders, EightBitWeightsAndANarrowCache) {
  check({}, {.quantize = Quantization::int8}, DType::bf16);
}

}  // namespace
}  // namespace ingot::test
