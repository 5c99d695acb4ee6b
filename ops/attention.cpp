#include "ops/attention.h"

#include <cmath>

#include "ops/key_filter.h"
#include "ops/ops.h"

namespace ingot {
namespace {

Type scores_type(Operands in) { return Gemm{Layout::rcr}.infer(in); }

}  // namespace

bool Attention::takes_depth(const Dim& depth) {
  return depth.is_static() && depth.value() > 0 && depth.value() <= max_depth;
}

std::string Attention::attributes() const {
  return fmt::format("{}{}", scores, zeroes_nan ? ", NaN counts as 0" : "");
}

Validity Attention::validate(Operands in) const {
  Validity validity = takes_operands(in, 2 + scores.input_count());
  if (!validity) return validity;
  const bool has_narrow_keys = in[0].dtype == DType::f32 && is_narrow_float(in[1].dtype);
  validity = has_narrow_keys ? takes_floats_of_one_type(in.subspan(1, 2), 2)
                             : takes_floats_of_one_type(in.first(3), 3);
  if (validity) validity = Gemm::is_valid_shape(in[0].shape, in[1].shape, Layout::rcr);
  if (!validity) return validity;
  const Shape weights = scores_type(in).shape;
  if (const Validity second = Gemm::is_valid_shape(weights, in[2].shape, Layout::rrr); !second)
    return second;
  validity
      .require(takes_depth(in[0].shape.back()) && takes_depth(in[2].shape.back()),
               "heads must have a fixed size from 1 to {}: Q is {}, V is {}", max_depth, in[0],
               in[2])
      .require(is_float(scores.input_types().front()) && is_float(scores.result_type()),
               "scores must be floats");
  const Shape space =
      joined(dims_between(infer(in).shape, 0, infer(in).rank() - 1), {weights.back()});
  for (int i = 1; i < scores.input_count(); ++i) {
    validity
        .require(in[2 + i].dtype == scores.input_types()[i], "the scores take {}, not {}",
                 scores.input_types()[i], in[2 + i])
        .require_broadcast_to(in[2 + i].shape, space, "an operand of the scores");
  }
  return validity;
}

Type Attention::infer(Operands in) { return Gemm{}.infer(std::vector{scores_type(in), in[2]}); }

DimMap Attention::extract_dims(Operands in) {
  const Type result = infer(in);
  const int q = in[0].rank() - 2, k = in[1].rank() - 2, v = in[2].rank() - 2;
  DimMap map{{{"batch",
               element_count(dims_between(result.shape, 0, result.rank() - 2)),
               {{0, axis_range(0, q)}, {1, axis_range(0, k)}, {2, axis_range(0, v)}}}}};
  return map.add("M", in, {{0, {q}}})
      .add("N", in, {{1, {k}}, {2, {v}}})
      .add("D", in, {{0, {q + 1}}, {1, {k + 1}}})
      .add("E", in, {{2, {v + 1}}});
}

Tensor Attention::evaluate(Tensors in) const {
  std::vector<Tensor> inputs{Gemm{Layout::rcr}.evaluate(in)};
  std::ranges::copy(in.values.subspan(3), std::back_inserter(inputs));
  Shape shape;
  for (const Tensor& input : inputs) shape = broadcast_shape(shape, input.type().shape);
  const std::vector logits{scores.evaluate(inputs, ingot::evaluate(shape, {}), in.sizes)};
  std::vector factors{Softmax{}.evaluate({logits, in.sizes}), in[2]};
  for (double& weight : factors[0].values<double>()) {
    if (zeroes_nan && std::isnan(weight)) weight = 0;
  }
  return Gemm{}.evaluate({factors, in.sizes});
}

Value repeat_heads(Value x, const Dim& heads) {
  if (x.size(-3) == heads || x.size(-3) == 1) return x;
  const std::optional<Dim> group = x.size(-3) == 0 ? std::nullopt : exact_div(heads, x.size(-3));
  if (!group) fail("{} query heads do not make equal groups for the heads of {}", heads, x.type());
  Shape repeated = x.shape();
  repeated.insert(repeated.end() - 2, *group);
  return flatten(broadcast_to(unsqueeze(x, -3), repeated), -4, -3);
}

Value attention(Value q, Value k, Value v, const AttentionOptions& options) {
  Graph& graph = q.graph();
  if (q.rank() > 2 && q.size(-3) != 1) {
    if (k.rank() > 2) k = repeat_heads(k, q.size(-3));
    if (v.rank() > 2) v = repeat_heads(v, q.size(-3));
  }
  graph.require(Gemm{Layout::rcr}.validate(std::vector{q.type(), k.type()}));
  // In f32, since products of 16-bit floats may not fit their type before they are scaled.
  Value scores = graph.add(Gemm{Layout::rcr, ScalarProgram::identity(DType::f32)}, {q, k});
  scores = options.scale ? scores * *options.scale
                         : scores * (1 / sqrt(size_value(graph, q.size(-1), DType::f32)));
  KeyFilter filter(graph, scores.shape());
  if (options.mask) filter.set_mask(*options.mask);
  if (options.causal) filter.end_at(filter.queries());
  return filter.zeroed_without_keys(gemm(cast(softmax(filter.applied_to(scores)), v.dtype()), v));
}

}  // namespace ingot
