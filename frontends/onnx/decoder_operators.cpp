// The operators of ONNX Runtime GenAI's decoders.
#include "frontends/onnx/indices.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/rotation.h"
#include "ops/flow.h"
#include "ops/key_filter.h"
#include "ops/ops.h"

namespace ingot {
namespace {

/// [batch, sequence, heads * depth] as [batch, heads, sequence, depth].
Value heads_apart(Value x, const Dim& heads) {
  if (x.rank() != 3 || !provably_le(1, heads)) fail("{} does not make {} heads", x.shape(), heads);
  return transpose(reshape(x, {x.size(0), x.size(1), heads, floor_div(x.size(2), heads)}), 1, 2);
}

/// A table's rows at positions [batch, sequence], with an axis for the heads.
Value angles_at(Value table, Value positions) {
  if (table.rank() != 2)
    fail("the cosines and sines must be [positions, pairs], not {}", table.shape());
  return unsqueeze(gather(table, positions), 1);
}

/// Given as they are, or as the first of a run.
Value given_positions(OnnxNode& node, size_t i, const Dim& count) {
  const Value given = cast(integer_input(node, i), DType::i64);
  if (given.rank() == 2) return given;
  return reshape(given, {1, 1}) + iota(node.graph(), count);
}

Value import_rotary_by_positions(OnnxNode& node) {
  const Value given = node.input(0);
  if (node.flag("is_packed_batching") || node.real("scale", 1) != 1)
    fail("is_packed_batching and a scale are not supported");
  const int64_t heads = node.integer("num_heads", 0),
                turned = node.integer("rotary_embedding_dim", 0);
  const auto table = [&](size_t i) {
    return turned == 0 ? node.input(i) : slice(node.input(i), -1, 0, turned / 2);
  };
  const Value x =
      given.rank() == 4
          ? given
          : heads_apart(given,
                        heads > 0 ? heads : floor_div(given.size(-1), 2 * table(2).size(-1)));
  const Value positions = given_positions(node, 1, x.size(2)),
              cosines = angles_at(table(2), positions);
  const Value y = rotated(x, cosines, angles_at(table(3), positions), node.flag("interleaved"));
  return given.rank() == 4 ? y : flatten(transpose(y, 1, 2), 2);
}

/// Each sequence has its own length, and lies at the start of the cache, which may be longer.
class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(OnnxNode& node) : node_(node) {
    const auto heads = node.required<int64_t>("num_heads"),
               key_heads = node.required<int64_t>("kv_num_heads");
    if (node.optional_input(1)) {
      q_ = heads_apart(node.input(0), heads);
      k_ = heads_apart(node.input(1), key_heads);
      v_ = heads_apart(node.input(2), key_heads);
    } else {
      const Value all = heads_apart(node.input(0), heads + 2 * key_heads);
      q_ = slice(all, 1, 0, heads);
      k_ = slice(all, 1, heads, heads + key_heads);
      v_ = slice(all, 1, heads + key_heads, heads + 2 * key_heads);
    }
    total_ = node.size_of(reshape(integer_input(node, 6), {}));
    // The lengths are given less one. A prompt that is padded on the right still starts at 0.
    const Value lengths = reshape(cast(integer_input(node, 5), DType::i64), {q_.size(0), 1}) + 1;
    positions_ = maximum(lengths - q_.size(2), 0) + iota(node.graph(), q_.size(2));
  }

  std::vector<Value> outputs() {
    const bool interleaved = node_.flag("rotary_interleaved");
    const auto cosines = node_.optional_input(7), sines = node_.optional_input(8),
               given = node_.optional_input(9);
    if (node_.flag("do_rotary")) {
      if (!cosines || !sines) fail("do_rotary needs the cosines and the sines");
      const Value at = given ? given_positions(node_, 9, q_.size(2)) : positions_;
      const Value cosines_at = angles_at(*cosines, at), sines_at = angles_at(*sines, at);
      q_ = rotated(q_, cosines_at, sines_at, interleaved);
      k_ = rotated(k_, cosines_at, sines_at, interleaved);
    }
    const Value keys = cached(3, k_), values = cached(4, v_);
    const Value mixed = gemm(cast(weights(keys), values.dtype()), repeat_heads(values, q_.size(1)));
    return {flatten(transpose(mixed, 1, 2), 2), keys, values};
  }

 private:
  Value of_queries() const { return reshape(positions_, {q_.size(0), 1, q_.size(2), 1}); }

  Value cached(size_t i, Value fresh) {
    const std::optional<Value> given = node_.optional_input(i);
    if (!given) return fresh;
    if (given->rank() != 4)
      fail("the past must be [batch, heads, sequence, depth], not {}", given->shape());
    node_.scopes().fix_size(given->size(3), fresh.size(3));
    Shape shape = fresh.shape();
    shape[2] = given->size(2);
    const Value past = with_shape(*given, shape, "the shape of the past");
    node_.graph().require(Validity().require_any(
        {at_most(total_, shape[2] + fresh.size(2))},
        "the whole sequence has {} positions, but the past has {} and the input {}", total_,
        shape[2], fresh.size(2)));
    shape[2] = max(total_ - shape[2], 0);
    const Value longer = concat({past, filled(node_.graph(), shape, past.dtype())}, 2);
    return scatter(longer, broadcast_to(of_queries(), fresh.shape()), fresh, 2);
  }

  Value weights(Value keys) {
    Graph& graph = node_.graph();
    const double scale = node_.real("scale", 0), cap = node_.real("softcap", 0);
    Value scores = graph.add(Gemm{Layout::rcr, ScalarProgram::identity(DType::f32)},
                             {q_, repeat_heads(keys, q_.size(1))});
    scores = scale != 0
                 ? scores * scale
                 : scores * node_.folded(1 / sqrt(size_value(graph, q_.size(3), DType::f32)));
    if (cap > 0) scores = tanh(scores / cap) * cap;
    KeyFilter filter(graph, scores.shape());
    if (const std::optional<Value> bias = node_.optional_input(10))
      filter.set_mask(pad(*bias, Shape(4, 0), {0, 0, 0, keys.size(2) - bias->size(-1)}));
    filter.end_at(of_queries());
    if (const int64_t window = node_.integer("local_window_size", -1); window > 0)
      filter.start_at(of_queries() - (std::min(window, max_size) - 1));
    scores = filter.applied_to(scores);
    const std::optional<Value> sinks = node_.optional_input(11);
    if (node_.integer("smooth_softmax", -1) != 1 && !sinks) return softmax(scores);
    // One more score in each row takes a share of the weight, and has no value.
    const Value extra = sinks ? reshape(cast(*sinks, DType::f32), {q_.size(1), 1, 1})
                              : filled(graph, {}, DType::f32);
    const Shape column = joined(dims_between(scores.shape(), 0, 3), {1});
    return slice(softmax(concat({scores, broadcast_to(extra, column)}, 3)), 3, 0, keys.size(2));
  }

  OnnxNode& node_;
  Value q_, k_, v_;
  Dim total_;
  Value positions_;  ///< Of the queries, as [batch, sequence].
};

}  // namespace

OnnxOperators decoder_operators() {
  return {
      {"com.microsoft.GroupQueryAttention",
       [](OnnxNode& node) { return GroupQueryAttention(node).outputs(); }},
      {"com.microsoft.RotaryEmbedding", import_rotary_by_positions},
  };
}

}  // namespace ingot
