// Builds a Llama decoder from a checkpoint, compiles it, and continues some tokens with it.
// Usage: build_llama CHECKPOINT_FOLDER OUTPUT_FOLDER [TOKEN...]
#include <ingot/ingot.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

namespace {

using ingot::Dim;
using ingot::DType;
using ingot::Tensor;
using ingot::Value;

class Llama {
 public:
  explicit Llama(const std::filesystem::path& folder)
      : checkpoint_(ingot::read_safetensors(folder / "model.safetensors")),
        config_(nlohmann::json::parse(std::ifstream(folder / "config.json"))),
        heads_(config_.at("num_attention_heads")),
        key_heads_(config_.value("num_key_value_heads", heads_)),
        depth_(config_.value("head_dim", config_.at("hidden_size").get<int64_t>() / heads_)) {
    if (config_.at("model_type") != "llama" || !config_["rope_scaling"].is_null() ||
        config_.value("attention_bias", false) || config_.value("mlp_bias", false))
      throw std::runtime_error("this builds only a Llama with plain rotations and no biases");
  }

  const ingot::Graph& build() {
    const Value ids = graph_.input("input_ids", {1, seq_}, DType::i64);
    const Value positions = iota(graph_, seq_) + past_, table = weight("model.embed_tokens");
    const Value angles = unsqueeze(cast(positions, DType::f32), 1) * frequencies();
    cosines_ = cos(angles);
    sines_ = sin(angles);
    is_seen_ = less_equal(iota(graph_, past_ + seq_), unsqueeze(positions, 1));

    Value x = gather(table, ids);
    for (int layer = 0; layer < config_.at("num_hidden_layers"); ++layer) {
      const std::string name = "model.layers." + std::to_string(layer);
      x = x + self_attention(normed(x, name + ".input_layernorm"), name + ".self_attn");
      x = x + gated(normed(x, name + ".post_attention_layernorm"), name + ".mlp");
    }
    const Value last = normed(slice(x, 1, seq_ - 1, seq_), "model.norm");
    const bool is_tied = config_.value("tie_word_embeddings", false);
    graph_.output("logits", gemm(last, is_tied ? table : weight("lm_head"), ingot::Layout::rcr));
    for (const std::string& cache : caches_) graph_.state(cache, cache + ".next");
    return graph_;
  }

 private:
  Value weight(const std::string& layer) {
    const auto found = checkpoint_.find(layer + ".weight");
    if (found == checkpoint_.end()) throw std::runtime_error("the checkpoint lacks " + layer);
    return graph_.weight(found->first, found->second.cast(DType::f32));
  }

  Value frequencies() {
    Tensor turns(DType::f32, {depth_ / 2});
    const double step = std::pow(config_.at("rope_theta"), -2 / static_cast<double>(depth_));
    for (int pair = 0; float& turn : turns.values<float>())
      turn = static_cast<float>(std::pow(step, pair++));
    return graph_.constant(turns);
  }

  Value projected(Value x, const std::string& layer) {
    return gemm(x, weight(layer), ingot::Layout::rcr);
  }

  Value normed(Value x, const std::string& layer) {
    return rms_norm(x, weight(layer), config_.at("rms_norm_eps"));
  }

  Value gated(Value x, const std::string& name) {
    const Value gate = silu(projected(x, name + ".gate_proj"));
    return projected(gate * projected(x, name + ".up_proj"), name + ".down_proj");
  }

  Value rotated(Value x) const {
    const Value low = slice(x, -1, 0, depth_ / 2), high = slice(x, -1, depth_ / 2, depth_);
    return ingot::concat({low * cosines_ - high * sines_, high * cosines_ + low * sines_}, -1);
  }

  /// Written as a copy of the whole cache. As a state, it grows in place.
  Value cached(Value fresh, const std::string& name) {
    const Value all = ingot::concat({graph_.input(name, {1, key_heads_, past_, depth_}), fresh}, 2);
    graph_.output(name + ".next", all);
    caches_.push_back(name);
    return all;
  }

  Value self_attention(Value x, const std::string& name) {
    const auto heads_of = [&](const char* layer, int64_t heads) {
      return transpose(reshape(projected(x, name + layer), {1, seq_, heads, depth_}), 1, 2);
    };
    const Value queries = rotated(heads_of(".q_proj", heads_));
    const Value keys = cached(rotated(heads_of(".k_proj", key_heads_)), name + ".keys");
    const Value values = cached(heads_of(".v_proj", key_heads_), name + ".values");
    const Value mixed = attention(queries, keys, values, {.mask = is_seen_});
    return projected(flatten(transpose(mixed, 1, 2), 2), name + ".o_proj");
  }

  ingot::NamedTensors checkpoint_;
  nlohmann::json config_;
  int64_t heads_, key_heads_, depth_;
  ingot::Graph graph_;
  Dim seq_ = graph_.dim("seq", {.min = 1}), past_ = graph_.dim("past");
  Value cosines_, sines_, is_seen_;
  std::vector<std::string> caches_;
};

void print_continuation(ingot::Model model, std::vector<int64_t> ids, int count) {
  for (int i = 0; i < count; ++i) {
    const Tensor input = Tensor::of({1, std::ssize(ids)}, ids);
    const std::vector logits = model.run({{"input_ids", input}}).at("logits").to_vector<float>();
    ids = {std::ranges::max_element(logits) - logits.begin()};
    std::printf("%d%c", static_cast<int>(ids[0]), i + 1 < count ? ' ' : '\n');
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("give a checkpoint's folder and one for the artifact");
  std::vector<int64_t> ids;
  for (int i = 3; i < argc; ++i) ids.push_back(std::stoll(argv[i]));
  const ingot::Artifact artifact = ingot::compile(
      Llama(argv[1]).build(), {.output = argv[2], .quantize = ingot::Quantization::int8});
  if (!ids.empty()) print_continuation(artifact.load(), ids, 8);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
