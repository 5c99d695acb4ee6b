#include "backends/source/kernel_function.h"

#include <sstream>

#include "backends/source/cpp_text.h"

namespace ingot {

std::string KernelFunction::size_parameter(const Dim& size, const std::string& wanted_name) {
  // Where a model has many symbols, none is named, so that kernels that differ only in them are
  // equal.
  constexpr size_t most_named_symbols = 8;
  const size_t position = std::ranges::find(sizes_, size) - sizes_.begin();
  if (position < sizes_.size()) return size_names_[position];
  sizes_.push_back(size);
  if (!wanted_name.empty()) return size_names_.emplace_back(wanted_name);
  const bool is_named = size.symbol_name() && plan_.symbols.size() <= most_named_symbols;
  return size_names_.emplace_back(is_named ? cpp_dim(size, plan_)
                                           : fmt::format("size{}", position));
}

std::string KernelFunction::pointer_parameter(const std::string& wanted_name,
                                              const KernelCall::Pointer& pointer) {
  pointers_.push_back(pointer);
  const bool is_taken = std::ranges::count(pointer_names_, wanted_name) > 0;
  return pointer_names_.emplace_back(is_taken ? fmt::format("{}_{}", wanted_name, pointers_.size())
                                              : wanted_name);
}

std::string KernelFunction::take_body(int levels) {
  std::string text;
  std::istringstream lines(std::exchange(body_, {}));
  for (std::string one; std::getline(lines, one);)
    text += fmt::format("{:{}}{}\n", "", indent_ * levels, one);
  return text;
}

std::vector<std::string> KernelFunction::parameter_names() const {
  std::vector<std::string> names = size_names_;
  names.insert(names.end(), pointer_names_.begin(), pointer_names_.end());
  return names;
}

KernelCall KernelFunction::call(std::string kernel, std::string config) const {
  return {std::move(kernel), std::move(config), sizes_, pointers_};
}

KernelNames::Entry KernelNames::find_or_add(const Step& step, const std::string& text) {
  constexpr size_t most_operations = 3;
  const auto named =
      std::span(step.operations).first(std::min(step.operations.size(), most_operations));
  const auto [entry, is_new] =
      by_text_.try_emplace(text, fmt::format("{}_{}", fmt::join(named, "_"), by_text_.size()));
  return {entry->second, is_new};
}

std::string describe_step(const Step& step) {
  const std::string origin = step.origins.empty() ? "" : step.origins.front() + ": ";
  return cpp_comment(fmt::format("{}{}, {}", origin, fmt::join(step.operations, " + "), step.dims));
}

std::string origin_in_errors(const Step& step) {
  const std::string origin = step.origins.empty() ? step.operations.front() : step.origins.front();
  return "node " + in_quotes(origin) + (step.origins.size() > 1 ? " or one fused with it" : "");
}

}  // namespace ingot
