#include "ops/key_filter.h"

#include <cmath>

#include "ops/ops.h"

namespace ingot {

KeyFilter::KeyFilter(Graph& graph, Shape scores)
    : scores_(std::move(scores)), keys_(iota(graph, scores_.back())) {}

Value KeyFilter::queries() const { return unsqueeze(iota(keys_.graph(), scores_.end()[-2]), 1); }

void KeyFilter::set_mask(Value mask) {
  mask.graph().require(Validity().require_broadcast_to(mask.shape(), scores_, "the mask"));
  mask_ = mask.rank() == 0 ? reshape(mask, {1}) : mask;
}

void KeyFilter::end_at(Value last_key, bool may_be_negative) {
  last_ = last_ ? minimum(*last_, last_key) : last_key;
  may_leave_none_ |= may_be_negative;
}

Value KeyFilter::applied_to(Value scores) const {
  if (!mask_) return within_range(scores);
  return within_range(is_float(mask_->dtype()) ? scores + cast(*mask_, DType::f32)
                                               : where(*mask_, scores, -HUGE_VAL));
}

Value KeyFilter::zeroed_without_keys(Value rows) const {
  if (mask_) {
    const Value bias =
        is_float(mask_->dtype()) ? cast(*mask_, DType::f32) : where(*mask_, 0.0, -HUGE_VAL);
    return where(equal(amax(within_range(bias), {-1}, true), -HUGE_VAL), 0, rows);
  }
  if (!first_ && !may_leave_none_) return rows;
  const Dim last_key = keys_.size(0) - 1;
  return where(less(last_ ? Argument(minimum(*last_, last_key)) : last_key,
                    first_ ? Argument(maximum(*first_, 0)) : 0),
               0, rows);
}

Value KeyFilter::within_range(Value scores) const {
  if (first_) scores = where(less_equal(*first_, keys_), scores, -HUGE_VAL);
  return last_ ? where(less_equal(keys_, *last_), scores, -HUGE_VAL) : scores;
}

}  // namespace ingot
