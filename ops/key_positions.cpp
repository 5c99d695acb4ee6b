#include "ops/key_positions.h"

#include "ops/ops.h"

namespace ingot {
namespace {

KeyPosition of_number(const Dim& number) {
  const Range range = number.range();
  if (range.min < -max_size || range.max > max_size) return {0};  // Sums of it might overflow.
  return {0, {{number, number}}};
}

KeyPosition negated(KeyPosition x) {
  if (x.slope) x.slope = -*x.slope;
  if (x.at_first_key) x.at_first_key = {-x.at_first_key->most, -x.at_first_key->least};
  return x;
}

KeyPosition added(const KeyPosition& a, const KeyPosition& b) {
  KeyPosition sum;
  if (a.slope && b.slope && std::abs(*a.slope + *b.slope) <= 1) sum.slope = *a.slope + *b.slope;
  if (a.at_first_key && b.at_first_key) {
    sum.at_first_key = {a.at_first_key->least + b.at_first_key->least,
                        a.at_first_key->most + b.at_first_key->most};
  }
  return sum;
}

bool is_one(const KeyPosition& x) {
  return x.slope == 0 && x.at_first_key && x.at_first_key->least == 1 && x.at_first_key->most == 1;
}

/// `known` has the registers before this one.
KeyPosition of_step(const Instruction& step, const std::vector<KeyPosition>& known) {
  const auto argument = [&](int i) { return known[step.arguments[i]]; };
  if (step.dtype == DType::i64) {
    if (step.kind == Instruction::Kind::constant) return of_number(std::get<int64_t>(step.number));
    if (step.kind == Instruction::Kind::dim) return of_number(step.dim);
  }
  if (step.dtype == DType::i64 && step.kind == Instruction::Kind::call) {
    if (step.fn == Fn::neg) return negated(argument(0));
    if (step.fn == Fn::add) return added(argument(0), argument(1));
    if (step.fn == Fn::sub) return added(argument(0), negated(argument(1)));
    if (step.fn == Fn::mul && is_one(argument(0))) return argument(1);
    if (step.fn == Fn::mul && is_one(argument(1))) return argument(0);
  }
  const bool ignores_keys =
      std::ranges::all_of(step.arguments, [&](Register x) { return known[x].slope == 0; });
  return ignores_keys ? KeyPosition{0} : KeyPosition{};
}

std::vector<KeyPosition> of_program(const ScalarProgram& program,
                                    const std::vector<KeyPosition>& inputs) {
  std::vector<KeyPosition> known;
  for (const Instruction& step : program.instructions())
    known.push_back(step.kind == Instruction::Kind::input ? inputs[step.input]
                                                          : of_step(step, known));
  return known;
}

/// Each `keys` neighbouring elements make a row.
KeyPosition of_constant(const Tensor& x, int64_t keys) {
  const std::span<const int64_t> values = x.values<int64_t>();
  if (values.empty()) return {};
  Range starts{values.front(), values.front()};
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] < -max_size || values[i] > max_size) return {};
    if (i % keys == 0)
      starts = {std::min(starts.min, values[i]), std::max(starts.max, values[i])};
    else if (values[i] != values[i - 1] + 1)
      return {};
  }
  return {keys > 1 ? 1 : 0, {{starts.min, starts.max}}};
}

/// The last axis of `x` broadcasts to `keys`. With no `keys`, none of its axes is theirs.
KeyPosition of_value(Value x, std::optional<Dim> keys, int most_steps = 8) {
  if (x.rank() == 0 || x.size(-1) == 1) keys.reset();
  KeyPosition found;
  const auto of_result = [&](const ScalarProgram& program, std::vector<KeyPosition> inputs) {
    for (const Value operand : x.operands())
      inputs.push_back(of_value(operand, keys, most_steps - 1));
    return program.empty() ? inputs.front() : of_program(program, inputs).back();
  };
  if (most_steps > 0 && x.dtype() == DType::i64 && (!keys || x.size(-1) == *keys)) {
    if (const Tensor* constant = x.constant()) {
      found = of_constant(*constant, keys ? keys->value() : 1);
    } else if (const auto* iota = x.as<Iota>(); iota && (!keys || iota->count == *keys)) {
      found = of_result(iota->epilogue, {{keys ? 1 : 0, {{0, keys ? 0 : iota->count - 1}}}});
    } else if (const auto* op = x.as<Elementwise>()) {
      found = of_result(op->program, {});
    } else if (x.as<Broadcast>() ||
               (x.as<Reshape>() &&
                (!keys || (x.operand(0).rank() > 0 && x.operand(0).size(-1) == *keys)))) {
      found = of_value(x.operand(0), keys, most_steps - 1);
    }
  }
  if (!keys) found.slope = 0;
  return found;
}

}  // namespace

std::vector<KeyPosition> key_positions(Value attention) {
  const ScalarProgram& scores = attention.as<Attention>()->scores;
  std::vector<KeyPosition> inputs(1);
  for (int i = 1; i < scores.input_count(); ++i)
    inputs.push_back(of_value(attention.operand(2 + i), attention.operand(1).size(-2)));
  return of_program(scores, inputs);
}

}  // namespace ingot
