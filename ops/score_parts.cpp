#include "ops/score_parts.h"

#include <cmath>

#include "ops/attention.h"
#include "ops/key_positions.h"
#include "ops/partial_evaluation.h"

namespace ingot {
namespace {

/// The first key at which the comparison is no longer as it is for very early ones. Its left side
/// gains `slope` on its right with each key.
Register turning_key(PartialEvaluation& copy, const Instruction& comparison, int64_t slope) {
  ScalarBuilder& b = copy.builder;
  const auto number = [&](int64_t x) { return b.constant(x, DType::i64); };
  const auto side = [&](int i) {
    constexpr int64_t far = int64_t{1} << 61;  // Their difference must not wrap around.
    const Register x = copy.copies[comparison.arguments[i]];
    return b.call(Fn::maximum, {b.call(Fn::minimum, {x, number(far)}), number(-far)});
  };
  const Register gap = b.call(Fn::sub, {side(slope > 0 ? 1 : 0), side(slope > 0 ? 0 : 1)});
  const bool turns_at_tie = (comparison.fn == Fn::less) == (slope > 0);
  return turns_at_tie ? gap : b.call(Fn::add, {gap, number(1)});
}

/// The number by which this register multiplies the product, if that is all it does.
std::optional<double> scale_at(const ScalarProgram& program, Register x) {
  const std::vector<Instruction>& steps = program.instructions();
  double scale = 1;
  const Instruction* step = &steps[x];
  while (step->kind == Instruction::Kind::call && (step->fn == Fn::mul || step->fn == Fn::div)) {
    const Instruction *rest = &steps[step->arguments[0]], *factor = &steps[step->arguments[1]];
    if (step->fn == Fn::mul && rest->kind == Instruction::Kind::constant) std::swap(rest, factor);
    if (factor->kind != Instruction::Kind::constant) return std::nullopt;
    scale *= step->fn == Fn::mul ? as_double(factor->number) : 1 / as_double(factor->number);
    step = rest;
  }
  constexpr double least = 1e-6, most = 1e3;
  const bool is_product = step->kind == Instruction::Kind::input && step->input == 0;
  return is_product && scale >= least && scale <= most ? std::optional(scale) : std::nullopt;
}

std::optional<double> scale_of(const ScalarProgram& program) {
  return scale_at(program, static_cast<Register>(program.instructions().size()) - 1);
}

/// Whether the scores are at most the lowest f16, or the scaled product plus such a number.
bool is_far_down(const ScalarProgram& program) {
  constexpr double lowest_f16 = -65504;
  const std::vector<Instruction>& steps = program.instructions();
  const auto is_low = [](const Instruction& step) {
    return step.kind == Instruction::Kind::constant && as_double(step.number) <= lowest_f16;
  };
  const Instruction& last = steps.back();
  if (last.kind != Instruction::Kind::call || last.fn != Fn::add) return is_low(last);
  const std::vector<Register>& x = last.arguments;
  return (is_low(steps[x[1]]) && scale_at(program, x[0])) ||
         (is_low(steps[x[0]]) && scale_at(program, x[1]));
}

/// Whether the scores are the scaled product, with terms added or put in its place that do not
/// depend on it.
bool only_offsets_product(const ScalarProgram& program) {
  enum class Role : uint8_t { independent, offset_product, other };
  std::vector<Role> roles;
  for (const Instruction& step : program.instructions()) {
    const auto count = [&](Role role) {
      return std::ranges::count(step.arguments, role, [&](Register x) { return roles[x]; });
    };
    const bool is_call = step.kind == Instruction::Kind::call;
    const bool passes_on =
        step.kind == Instruction::Kind::cast
            ? is_float(step.dtype)
            : is_call && (step.fn == Fn::where ||
                          (step.fn == Fn::add && count(Role::offset_product) == 1));
    if (scale_at(program, static_cast<Register>(roles.size())))
      roles.push_back(Role::offset_product);
    else if (count(Role::independent) == std::ssize(step.arguments))
      roles.push_back(Role::independent);
    else
      roles.push_back(passes_on && count(Role::other) == 0 ? Role::offset_product : Role::other);
  }
  return roles.back() == Role::offset_product;
}

class RangeFinder {
 public:
  explicit RangeFinder(Value attention)
      : scores_(attention.as<Attention>()->scores),
        keys_(attention.operand(1).size(-2)),
        positions_(key_positions(attention)) {
    for (Register x = 0; const Instruction& step : scores_.instructions()) {
      if (step.kind == Instruction::Kind::input && step.input > 0) {
        const Tensor* constant = attention.operand(2 + step.input).constant();
        if (constant && constant->size() == 1) given_[x] = only_number(*constant);
      }
      ++x;
    }
  }

  ScoreParts find() && {
    PartialEvaluation bounds(scores_, given_);
    Register first = bounds.builder.constant(int64_t{0}, DType::i64);
    Register end = bounds.builder.dim(keys_, DType::i64);
    for (Register x = 0; x < std::ssize(positions_); ++x) {
      const int64_t slope = slope_of_comparison(x);
      if (slope == 0) continue;
      const bool early = slope > 0;  // What the comparison gives for very early keys.
      const bool hides_late =
          hides(x, !early) || (!has_bound_ && all_but_hides_late_keys(x, early));
      if (!hides_late && !hides(x, early)) continue;
      Register& bound = hides_late ? end : first;
      bound = bounds.builder.call(hides_late ? Fn::minimum : Fn::maximum,
                                  {bound, turning_key(bounds, scores_.instructions()[x], slope)});
      given_[x] = int64_t{hides_late == early};
      has_bound_ = true;
    }
    const ScalarProgram within = PartialEvaluation(scores_, given_).result();
    const bool may_hide =
        !scale_of(within) && scores_.input_count() > 1 && only_offsets_product(within);
    ScoreParts parts{{}, {}, within, scale_of(within), may_hide};
    if (may_hide) parts.mask = stored_mask();
    if (has_bound_) {
      parts.first_key = bounds.builder.finish(first);
      parts.end_key = bounds.builder.finish(end);
    }
    return parts;
  }

 private:
  std::optional<ScoreParts::Mask> stored_mask() const {
    for (Register x = 0; x < std::ssize(scores_.instructions()); ++x) {
      if (scores_.instructions()[x].dtype != DType::boolean || given_.contains(x)) continue;
      for (const bool open : {true, false}) {
        const std::optional<double> scale = scale_of(assuming(x, open).result());
        if (!scale || !hides(x, !open)) continue;
        PartialEvaluation copy(scores_, given_);
        const Register own = copy.copies[x];
        return ScoreParts::Mask{
            copy.builder.finish(open ? own : copy.builder.call(Fn::logical_not, {own})), *scale};
      }
    }
    return std::nullopt;
  }

  /// What its left side gains on its right with each key: 1 or -1, or 0 for any other register.
  int64_t slope_of_comparison(Register x) const {
    const Instruction& step = scores_.instructions()[x];
    if (step.kind != Instruction::Kind::call || (step.fn != Fn::less && step.fn != Fn::less_equal))
      return 0;
    const auto left = positions_[step.arguments[0]].slope,
               right = positions_[step.arguments[1]].slope;
    return left && right && std::abs(*left - *right) == 1 ? *left - *right : 0;
  }

  PartialEvaluation assuming(Register x, bool value) const {
    std::map<Register, Number> given = given_;
    given[x] = int64_t{value};
    return {scores_, given};
  }

  bool hides(Register x, bool value) const {
    const PartialEvaluation trial = assuming(x, value);
    return trial.is(trial.copies.back(), -HUGE_VAL);
  }

  /// Exporters write the lowest number of a type for -infinity. That hides keys only from a query
  /// that has others, so this must be the one mask, and leave every query the first key.
  bool all_but_hides_late_keys(Register x, bool early) const {
    const Instruction& step = scores_.instructions()[x];
    const auto &rising = positions_[step.arguments[early ? 0 : 1]].at_first_key,
               &limit = positions_[step.arguments[early ? 1 : 0]].at_first_key;
    const bool turns_at_tie = (step.fn == Fn::less) == early;
    return rising && limit && provably_le(rising->most + (turns_at_tie ? 1 : 0), limit->least) &&
           scale_of(assuming(x, early).result()) && is_far_down(assuming(x, !early).result());
  }

  const ScalarProgram& scores_;
  Dim keys_;
  std::vector<KeyPosition> positions_;
  std::map<Register, Number> given_;
  bool has_bound_ = false;
};

}  // namespace

ScoreParts score_parts(Value attention) { return RangeFinder(attention).find(); }

}  // namespace ingot
