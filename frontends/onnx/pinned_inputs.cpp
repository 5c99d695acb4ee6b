#include "frontends/onnx/pinned_inputs.h"

#include "graph/leaves.h"
#include "ops/ops.h"

namespace ingot {
namespace {

constexpr int64_t largest_pinned_value = 1 << 20, most_pinned_elements = int64_t{2} * max_rank;

}  // namespace

void PinnedInputs::note_sources_of(Value value) {
  if (!is_finding_) return;
  for (const Value source : inputs_behind(value)) {
    const auto* input = source.as<Input>();
    const Dim count = element_count(source.shape());
    if (!is_index(source.dtype()) || !count.is_static() || count.value() > most_pinned_elements)
      continue;
    Shape unknowns;
    unknowns.reserve(count.value());
    for (int64_t i = 0; i < count.value(); ++i)
      unknowns.push_back(
          Dim::symbol(fmt::format("{}[{}]", input->label, i), {0, largest_pinned_value}));
    inputs_.emplace(input->label, unknowns);
  }
}

bool PinnedInputs::is_solved() const {
  return std::ranges::all_of(inputs_, [](const auto& input) { return is_static(input.second); });
}

Value PinnedInputs::stand_in(const std::string& name, Value input) const {
  const auto pinned = inputs_.find(name);
  if (is_finding_ || pinned == inputs_.end()) return input;
  if (is_static(pinned->second)) input.graph().pin_input({name, evaluate(pinned->second, {})});
  return reshape(sizes_value(input.graph(), pinned->second, input.dtype()), input.shape());
}

void PinnedInputs::solve(const Dim& size, int64_t declared) {
  for (auto& [name, elements] : inputs_) {
    for (Dim& element : elements) {
      if (element.is_static() || size.symbols() != element.symbols()) continue;
      Sizes trial{{*element.symbols().begin(), 0}};
      Extents solutions;
      const int64_t last = std::min(std::min(declared, max_size) * 16 + 1024, largest_pinned_value);
      for (int64_t& value = trial.begin()->second; value <= last; ++value) {
        if (size.evaluate(trial) == declared) solutions.push_back(value);
      }
      if (solutions.size() == 1) element = solutions.front();
    }
  }
}

}  // namespace ingot
