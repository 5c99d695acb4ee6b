#include "backends/cuda/product_pair.h"

namespace ingot::cuda {
namespace {

/// The second's sink, whose epilogue starts with the sums of both.
Sink joined_sink(const Sink& first, const Sink& second) {
  ScalarBuilder builder;
  std::vector first_inputs{builder.input(first.epilogue.input_types().front())};
  std::vector second_inputs{builder.input(second.epilogue.input_types().front())};
  std::vector<Access> operands = first.operands;
  for (const Access& operand : operands) first_inputs.push_back(builder.input(operand.dtype));
  const Register between = builder.inline_program(first.epilogue, first_inputs);
  for (const Access& operand : second.operands) {
    const bool is_between = operand.buffer == first.output.buffer;
    second_inputs.push_back(is_between ? between : builder.input(operand.dtype));
    if (!is_between) operands.push_back(operand);
  }
  return {builder.finish(builder.inline_program(second.epilogue, second_inputs)), operands,
          second.output};
}

}  // namespace

bool make_a_pair(const Task& first, const Task& second, const Plan& plan) {
  const auto *p = std::get_if<ProductTask>(&first), *q = std::get_if<ProductTask>(&second);
  if (!p || !q || p->is_small_nk || q->is_small_nk || p->a != q->a || p->batch != 1 ||
      p->m != q->m || shape_of_b(*p) != shape_of_b(*q) || !is_static(shape_of_b(*p)) || p->k == 0 ||
      !plan.is_constant(p->b) || !plan.is_constant(q->b))
    return false;
  const Access& between = p->sink.output;
  const std::vector<Access>& operands = q->sink.operands;
  const auto reads = std::ranges::count(operands, between.buffer, &Access::buffer);
  return reads > 0 && reads == std::ranges::count(operands, between);
}

bool runs_as_pair(const Step& step, const Plan& plan) {
  return step.earlier_tasks.size() == 1 &&
         make_a_pair(step.earlier_tasks.front(), step.task, plan) &&
         plan.buffers[output_of(step.earlier_tasks.front()).buffer].stays_on_chip;
}

std::vector<Step> with_pairs_joined(std::vector<Step> parts, Plan& plan) {
  const auto first = std::ranges::adjacent_find(
      parts, [&](const Step& a, const Step& b) { return make_a_pair(a.task, b.task, plan); });
  if (first == parts.end()) return parts;
  plan.buffers[output_of(first->task).buffer].stays_on_chip = true;
  first[1].earlier_tasks = {first->task};
  parts.erase(first);
  return parts;
}

ProductProblem as_problem(const ProductTask& first, const ProductTask& second, Plan& plan,
                          const DeviceProfile& profile) {
  const int64_t n = first.n.value(), k = first.k.value();
  const auto rows_of = [&](const Access& b) {
    return plan.read_constant(transposed(b), {1, n, k}).value().reshaped({n, 1, k});
  };
  const Recipe both = Recipe::join({rows_of(first.b), rows_of(second.b)}, 1);
  ProductTask task = second;
  task.n = 2 * n;
  if (first.norm_before) task.norm_before = first.norm_before;
  task.is_roundable = first.is_roundable && second.is_roundable;
  task.b = {plan.add_constant(both), both.dtype(), 0, {}, {{{k, 1}}}, {{{2 * n, k}}}};
  task.sink = joined_sink(first.sink, second.sink);
  ProductProblem problem = as_problem(task, plan, profile);
  problem.is_paired = true;
  return problem;
}

}  // namespace ingot::cuda
