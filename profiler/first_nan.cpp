#include "profiler/first_nan.h"

#include <cmath>

#include "profiler/step_results.h"

namespace ingot {
namespace {

/// As in "3 of 64 elements, from element 17"; empty if the test holds for none.
std::string count_where(const Tensor& tensor, bool (*test)(double)) {
  if (!is_float(tensor.dtype())) return "";
  const std::vector<double> values = tensor.to_vector<double>();
  const auto first = std::ranges::find_if(values, test);
  if (first == values.end()) return "";
  return fmt::format("{} of {} elements, from element {}", std::ranges::count_if(values, test),
                     values.size(), first - values.begin());
}

}  // namespace

std::optional<std::string> find_first_nan(const Artifact& artifact, const NamedTensors& inputs,
                                          const LoadOptions& options) {
  std::optional<std::string> nan;
  std::string infinity;  // An overflow is the usual cause.
  const auto has_nan = [&](const std::string& place, const Tensor& tensor) {
    if (const std::string count = count_where(tensor, std::isnan); !count.empty())
      nan = fmt::format("the first NaN is in {}: {}{}", place, count, infinity);
    else if (infinity.empty() && !count_where(tensor, std::isinf).empty())
      infinity = "\nthe first infinity is before that, in " + place;
    return nan.has_value();
  };
  for (const auto& [name, tensor] : inputs) {
    if (has_nan("input " + in_quotes(name), tensor)) return nan;
  }
  const Manifest manifest = read_manifest(artifact.folder(), options.max_variant);
  visit_step_results(artifact, inputs, options, [&](int step, const Tensor& result) {
    return !has_nan(step_label(manifest, step), result);
  });
  return nan;
}

}  // namespace ingot
