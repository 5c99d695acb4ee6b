#include "ops/suppression.h"

#include <cmath>

#include "ops/flow.h"
#include "ops/positions.h"
#include "ops/top_k.h"
#include "runtime/boxes.h"

namespace ingot {

Validity Suppression::validate(Operands in) {
  Validity validity = takes_operands(in, 4);
  for (const Type& operand : in)
    validity.require(operand.dtype == DType::f32, "takes f32, not {}", operand);
  return validity;
}

Tensor Suppression::evaluate(Tensors in) const {
  const std::vector<float> corners = in[0].to_vector<float>(), scores = in[1].to_vector<float>();
  const float most_overlap = in[2].to_vector<float>().front(),
              least_score = in[3].to_vector<float>().front();
  const int64_t classes = in[1].shape()[1], count = in[1].shape()[2],
                room = most.evaluate(in.sizes);
  const Tensor order = TopIndices{count, true}.evaluate({in.values.subspan(1, 1), {}});
  Tensor result(DType::i64, {in[1].shape()[0], classes, room});
  std::ranges::fill(result.values<int64_t>(), -1);
  for (int64_t row = 0; row * room < result.size(); ++row) {
    std::vector<rt::Box> kept;
    for (const int64_t i : order.values<int64_t>().subspan(row * count, count)) {
      const float* at = &corners[(row / classes * count + i) * 4];
      const auto box = rt::Box::of(at[0], at[1], at[2], at[3]);
      if (std::ssize(kept) == room || !rt::is_candidate(scores[row * count + i], least_score) ||
          std::ranges::any_of(
              kept, [&](const rt::Box& better) { return better.overlaps(box, most_overlap); }))
        continue;
      result.values<int64_t>()[row * room + kept.size()] = i;
      kept.push_back(box);
    }
  }
  return result;
}

Value non_max_suppression(Value boxes, Value scores, const Dim& most_per_class,
                          const Argument& iou_threshold,
                          const std::optional<Argument>& score_threshold) {
  Graph& graph = boxes.graph();
  if (scores.rank() != 3 || !is_float(scores.dtype()) || !is_float(boxes.dtype()))
    fail("takes boxes [batch, n, 4] and scores [batch, classes, n] of floats, not {} and {}",
         boxes.type(), scores.type());
  boxes = with_shape(boxes, {scores.size(0), scores.size(2), 4}, "the shape of the boxes");
  const auto scalar = [&](const Argument& x) {
    const auto* value = std::get_if<Value>(&x.held);
    return value ? reshape(cast(*value, DType::f32), {})
                 : elementwise(Fn::add, {filled(graph, {}, DType::f32), x});
  };
  const Value kept =
      graph.add(Suppression{min(max(most_per_class, 0), scores.size(2))},
                {cast(boxes, DType::f32), cast(scores, DType::f32), scalar(iou_threshold),
                 scalar(score_threshold.value_or(double{NAN}))});
  const Value places = true_positions(greater_equal(kept, 0));
  std::vector<Value> columns = coordinates_of(places, kept.shape());
  columns.back() = gather(flatten(kept), places);
  return stack(columns, 1);
}

}  // namespace ingot
