#include "backends/source/shared_sizes.h"

namespace ingot {
namespace {

/// The kernels of these tasks take any size at run time.
bool is_small_and_simple(const Step& step, const Plan& plan) {
  constexpr int64_t most_bytes = 256 << 10;
  const Task& task = step.task;
  return (std::holds_alternative<MapTask>(task) || std::holds_alternative<GatherTask>(task) ||
          std::holds_alternative<LookupTask>(task) || std::holds_alternative<ReduceTask>(task)) &&
         step.choices.empty() && !step.projection && plan.typical(step.bytes) <= most_bytes;
}

}  // namespace

std::set<const Step*> steps_that_share_sizes(
    Plan& plan, const std::function<void(KernelWriter&, const Step&)>& write) {
  const auto text_of = [&](const Step& step, bool shares_sizes) {
    KernelWriter writer(plan, step, shares_sizes);
    write(writer, step);
    return kernel_signature("", writer) + writer.body();
  };
  struct Alike {
    std::vector<const Step*> steps;
    std::set<std::string> own_texts;
  };
  std::map<std::string, Alike> by_shared_text;
  for (const Step& step : plan.steps) {
    if (!is_small_and_simple(step, plan)) continue;
    Alike& alike = by_shared_text[text_of(step, true)];
    alike.steps.push_back(&step);
    alike.own_texts.insert(text_of(step, false));
  }
  constexpr size_t most_variants = 32;
  std::set<const Step*> steps;
  for (const auto& [text, alike] : by_shared_text) {
    if (alike.own_texts.size() > most_variants)
      steps.insert(alike.steps.begin(), alike.steps.end());
  }
  return steps;
}

}  // namespace ingot
