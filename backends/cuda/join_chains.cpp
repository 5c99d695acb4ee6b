#include "backends/cuda/chain.h"
#include "backends/cuda/lowering.h"
#include "backends/cuda/product_pair.h"
#include "plan/task.h"

namespace ingot::cuda {
namespace {

using Steps = std::span<const Step>;

std::vector<Task> tasks_of(Steps steps) {
  std::vector<Task> tasks;
  for (const Step& step : steps) tasks.push_back(step.task);
  return tasks;
}

bool feeds(Steps writers, Steps readers) {
  return std::ranges::any_of(writers, [&](const Step& writer) {
    return std::ranges::any_of(readers, [&](const Step& reader) {
      return std::ranges::count(inputs_of(reader.task), output_of(writer.task).buffer,
                                &Access::buffer) > 0;
    });
  });
}

std::vector<Access> accesses_of(Steps steps) {
  std::vector<Access> all;
  for (const Step& step : steps) {
    std::ranges::copy(inputs_of(step.task), std::back_inserter(all));
    all.push_back(output_of(step.task));
  }
  return all;
}

bool is_product(const Step& step) { return std::holds_alternative<ProductTask>(step.task); }

/// Whether all run or none does, with nothing between them.
bool run_together(Steps steps) {
  return std::ranges::all_of(steps.subspan(1), [&](const Step& step) {
    return step.controls.empty() && step.guard == steps[0].guard;
  });
}

class Joiner {
 public:
  Joiner(Plan& plan, const DeviceProfile& profile) : plan_(plan), profile_(profile) {
    for (const Access& access : accesses_of(plan.steps)) ++use_counts_[access.buffer];
    for (size_t step = 0; step <= all_.size(); ++step) {
      for (const Control& control : plan.controls_before(step)) {
        if (control.source) ++use_counts_[control.source->buffer];
      }
    }
  }

  std::vector<Step> join() && {
    std::vector<Step> result;
    for (size_t seed = 0; seed < all_.size(); ++seed) {
      const Steps chain = steps_around(seed);
      if (chain.empty()) continue;
      result.insert(result.end(), all_.data() + done_, chain.data());
      result.push_back(joined(chain));
      done_ = chain.data() + chain.size() - all_.data();
      seed = done_ - 1;
    }
    result.insert(result.end(), all_.data() + done_, all_.data() + all_.size());
    return result;
  }

 private:
  /// Those that one kernel can run, or none.
  Steps steps_around(size_t seed) const {
    const Steps two = all_.subspan(seed, std::min<size_t>(all_.size() - seed, 2));
    if (two.size() == 2 && run_together(two) && maps_rows_again(two[0].task, two[1].task) &&
        !can_stay_on_chip(output_of(two[0].task).buffer, accesses_of(two)))
      return two;
    if (!is_product(all_[seed])) return {};
    if (const Steps chain = grow(seed); std::ranges::count_if(chain, is_product) > 1) return chain;
    return starts_a_pair(seed) ? two : Steps{};
  }

  bool starts_a_pair(size_t seed) const {
    if (seed + 1 == all_.size() || !run_together(all_.subspan(seed, 2)) ||
        !make_a_pair(all_[seed].task, all_[seed + 1].task, plan_))
      return false;
    return can_stay_on_chip(output_of(all_[seed].task).buffer, accesses_of(all_.subspan(seed, 2)));
  }

  bool can_stay_on_chip(BufferId id, const std::vector<Access>& accesses) const {
    const Buffer& buffer = plan_.buffers[id];
    // The kernels' stores of 8 bytes are for global memory.
    return buffer.kind == Buffer::Kind::workspace && size_of(buffer.dtype) < 8 &&
           std::ranges::count(accesses, id, &Access::buffer) == use_counts_.at(id);
  }

  /// As many of the product's consumers as fit, and then of its producers.
  Steps grow(size_t seed) const {
    constexpr size_t most_stages = 16;
    size_t first = seed, count = 1;
    const auto fits = [&](size_t from) {
      return count < most_stages && run_together(all_.subspan(from, count + 1)) &&
             as_chain(tasks_of(all_.subspan(from, count + 1)), plan_, profile_);
    };
    while (first + count < all_.size() &&
           feeds(all_.subspan(first, count), all_.subspan(first + count, 1)) && fits(first))
      ++count;
    while (first > done_ && feeds(all_.subspan(first - 1, 1), all_.subspan(first, count)) &&
           fits(first - 1))
      --first, ++count;
    return all_.subspan(first, count);
  }

  Step joined(Steps steps) {
    const Step& last = steps.back();
    Step whole{last.task, {}, "", {}, 0, 0, false, last.node, last.result};
    whole.controls = steps.front().controls;
    whole.guard = last.guard;
    whole.earlier_tasks = tasks_of(steps.first(steps.size() - 1));
    for (const Step& step : steps) {
      std::ranges::copy(step.operations, std::back_inserter(whole.operations));
      for (const std::string& origin : step.origins) {
        if (std::ranges::count(whole.origins, origin) == 0) whole.origins.push_back(origin);
      }
      whole.flops += step.flops;
      whole.bytes += step.bytes;
      if (const auto* product = std::get_if<ProductTask>(&step.task)) {
        if (whole.dims.empty()) whole.dims = fmt::format("M={} widths={}", product->m, product->k);
        whole.dims += fmt::format(",{}", product->n);
      }
    }
    const std::vector<Access> accesses = accesses_of(steps);
    for (const Access& access : accesses) {
      Buffer& buffer = plan_.buffers[access.buffer];
      buffer.stays_on_chip = can_stay_on_chip(access.buffer, accesses);
      if (buffer.stays_on_chip) whole.bytes += -distinct_bytes(access);
    }
    return whole;
  }

  Plan& plan_;
  const DeviceProfile& profile_;
  const Steps all_ = plan_.steps;
  std::map<BufferId, int64_t> use_counts_;
  size_t done_ = 0;
};

}  // namespace

void join_chains(Plan& plan, const DeviceProfile& profile) {
  plan.steps = Joiner(plan, profile).join();
}

}  // namespace ingot::cuda
