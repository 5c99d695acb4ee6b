#include "plan/join_projections.h"

#include <algorithm>

#include "plan/column_groups.h"

namespace ingot {
namespace {

class ProjectionFinder {
 public:
  explicit ProjectionFinder(const Plan& plan) : plan_(plan) {
    for (size_t i = 0; i <= steps_.size(); ++i) {
      for (const Control& control : plan.controls_before(i)) {
        if (control.source) readers_[control.source->buffer].insert(steps_.size());
      }
      for (const Access& input :
           i < steps_.size() ? inputs_of(steps_[i].task) : std::vector<Access>{})
        readers_[input.buffer].insert(i);
    }
  }

  struct Found {
    Projection projection;
    std::set<size_t> steps;
  };

  /// From the one that joins the most to the product alone.
  std::vector<Found> around(size_t seed) const {
    const std::optional<Projection::Product> product = product_at(seed);
    if (!product) return {};
    std::vector<Found> all;
    for (std::optional<Found> found :
         {with_gate(seed, *product), with_maps(seed, *product), alone(seed, *product)}) {
      if (!found) continue;
      add_norm(*found);
      all.push_back(*found);
    }
    return all;
  }

 private:
  std::optional<Projection::Product> product_at(size_t i) const {
    const Task& any = steps_[i].task;
    std::optional<Projection::Product> found;
    if (const auto* task = std::get_if<CodedProductTask>(&any))
      found = {any, task->m, task->n, task->k, task->a, task->sink};
    if (const auto* task = std::get_if<ProductTask>(&any);
        task && !task->is_small_nk && task->batch == 1 && is_static({task->n, task->k}) &&
        task->k != 0 && plan_.is_constant(task->b) && computed_type(task->a.dtype) == DType::f32)
      found = {any, task->m, task->n.value(), task->k.value(), task->a, task->sink};
    const auto is_linear = [](const Access& x) { return x.columns.is_linear(); };
    return found && is_linear(found->sink.output) &&
                   std::ranges::all_of(found->sink.operands, is_linear)
               ? found
               : std::nullopt;
  }

  /// Whether the step runs whenever the one before does, with nothing between them.
  bool follows_directly(size_t i) const {
    return i < steps_.size() && steps_[i].controls.empty() &&
           steps_[i].guard == steps_[i - 1].guard;
  }

  bool is_only_for(const Access& result, const std::set<size_t>& steps) const {
    const Buffer& buffer = plan_.buffers[result.buffer];
    const auto readers = readers_.find(result.buffer);
    return buffer.kind == Buffer::Kind::workspace && !buffer.is_carried && !buffer.grows &&
           readers != readers_.end() && std::ranges::includes(steps, readers->second);
  }

  static std::optional<Found> alone(size_t seed, const Projection::Product& product) {
    return Found{
        {{}, {product}, ColumnGroups(product).finish(true).value_or(std::vector<ColumnGroup>{})},
        {seed}};
  }

  std::optional<Found> with_gate(size_t seed, const Projection::Product& first) const {
    const auto second = follows_directly(seed + 1) ? product_at(seed + 1) : std::nullopt;
    if (!second || second->task.index() != first.task.index() || second->a != first.a ||
        second->n != first.n || second->m != first.m || !is_only_for(first.sink.output, {seed + 1}))
      return std::nullopt;
    const std::optional<ColumnGroup> group = gated_group(first, *second);
    return group ? std::optional(Found{{{}, {first, *second}, {*group}}, {seed, seed + 1}})
                 : std::nullopt;
  }

  /// The joined step takes the place of the last map, so those between must not touch what is
  /// joined.
  std::optional<Found> with_maps(size_t seed, const Projection::Product& product) const {
    constexpr size_t reach = 64;
    const Access& result = product.sink.output;
    if (result != Access{result.buffer,
                         result.dtype,
                         0,
                         {},
                         map_over({{product.m, product.n}}),
                         map_over({{product.n, 1}})})
      return std::nullopt;
    ColumnGroups groups(product);
    std::set<size_t> joined{seed};
    std::set<BufferId> written, read;
    for (const Access& input : inputs_of(product.task)) read.insert(input.buffer);
    for (size_t i = seed + 1; i < seed + reach && follows_directly(i); ++i) {
      const std::vector<Access> inputs = inputs_of(steps_[i].task);
      const BufferId output = output_of(steps_[i].task).buffer;
      if (read.contains(output) || output == result.buffer ||
          std::ranges::any_of(inputs, [&](const Access& x) { return written.contains(x.buffer); }))
        break;
      if (std::ranges::count(inputs, result.buffer, &Access::buffer) == 0) {
        if (written.contains(output)) break;
        continue;
      }
      if (!groups.add(steps_[i])) break;
      joined.insert(i);
      written.insert(output);
      for (const Access& input : inputs) read.insert(input.buffer);
    }
    if (joined.size() == 1) return std::nullopt;
    const auto found = std::move(groups).finish(!is_only_for(result, joined));
    return found ? std::optional(Found{{{}, {product}, *found, true}, joined}) : std::nullopt;
  }

  void add_norm(Found& found) const {
    const size_t first = *found.steps.begin();
    const Projection::Product& product = found.projection.product();
    const auto* norm = first > 0 && follows_directly(first)
                           ? std::get_if<RowTask>(&steps_[first - 1].task)
                           : nullptr;
    if (!norm ||
        (norm->kind != RowTask::Kind::layer_norm && norm->kind != RowTask::Kind::rms_norm) ||
        norm->sink.output != product.a || norm->rows != product.m ||
        !is_only_for(product.a, found.steps))
      return;
    for (const ColumnGroup& group : found.projection.groups) {
      for (const Sink& sink : group.sinks) {
        if (std::ranges::count(sink.operands, product.a.buffer, &Access::buffer) > 0) return;
      }
    }
    if (std::ranges::count(product.sink.operands, product.a.buffer, &Access::buffer) > 0) return;
    found.projection.norm = *norm;
    found.steps.insert(first - 1);
  }

  const Plan& plan_;
  const std::vector<Step>& steps_ = plan_.steps;
  std::map<BufferId, std::set<size_t>> readers_;
};

Step joined_step(const Projection& projection, std::vector<Step> parts) {
  const Step& last = parts.back();
  Step whole{last.task, {}, "", {}, 0, 0, false, last.node, last.result};
  whole.guard = last.guard;
  std::set<BufferId> results;
  for (const Step& part : parts) {
    for (const auto& [from, to] :
         {std::pair{&part.operations, &whole.operations}, {&part.origins, &whole.origins}}) {
      for (const std::string& name : *from) {
        if (std::ranges::count(*to, name) == 0) to->push_back(name);
      }
    }
    whole.flops += part.flops;
    whole.bytes += part.bytes;
    for (const Access& input : inputs_of(part.task)) {
      if (results.contains(input.buffer)) whole.bytes += -distinct_bytes(input);
    }
    results.insert(output_of(part.task).buffer);
  }
  const Projection::Product& product = projection.product();
  whole.dims = fmt::format("M={} N={} K={}", product.m, product.n * std::ssize(projection.products),
                           product.k);
  whole.projection = projection;
  whole.parts = std::move(parts);
  return whole;
}

}  // namespace

bool join_projections(Plan& plan, const std::function<bool(const Projection&)>& takes) {
  if (plan.states.empty()) return false;
  const ProjectionFinder finder(plan);
  std::set<size_t> taken;
  std::map<size_t, Step> joined;  // By the last part.
  for (size_t seed = 0; seed < plan.steps.size(); ++seed) {
    for (const auto& [projection, numbers] : finder.around(seed)) {
      if (std::ranges::any_of(numbers, [&](size_t i) { return taken.contains(i); }) ||
          !takes(projection))
        continue;
      std::vector<Step> parts;
      parts.reserve(numbers.size());
      for (const size_t i : numbers) parts.push_back(plan.steps[i]);
      joined.emplace(*numbers.rbegin(), joined_step(projection, std::move(parts)));
      taken.insert(numbers.begin(), numbers.end());
    }
  }
  std::vector<Step> steps;
  std::vector<Control> controls;  // Of a first part. They stay in front of all that followed them.
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    std::ranges::move(plan.steps[i].controls, std::back_inserter(controls));
    if (taken.contains(i) && !joined.contains(i)) continue;
    steps.push_back(std::move(taken.contains(i) ? joined.at(i) : plan.steps[i]));
    steps.back().controls = std::exchange(controls, {});
  }
  plan.steps = std::move(steps);
  return !joined.empty();
}

}  // namespace ingot
