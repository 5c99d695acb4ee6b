#include "backends/cuda/candidates.h"

#include "backends/cuda/lowering.h"

namespace ingot::cuda {
namespace {

template <class Config>
std::vector<Candidate> named(const std::vector<Config>& rivals) {
  std::vector<Candidate> list;
  for (const Config& rival : rivals) {
    const std::string name = candidate_name(rival);
    if (std::ranges::count(list, name, &Candidate::config) == 0) list.push_back({name, {}});
  }
  return list;
}

}  // namespace

std::vector<Candidate> candidates(const Step& step, const Plan& plan,
                                  const DeviceProfile& profile) {
  if (const auto* task = std::get_if<ProductTask>(&step.task))
    return named(rival_products(as_problem(*task, plan, profile), profile));
  if (const auto* task = std::get_if<ConvTask>(&step.task)) {
    const std::optional<ProductProblem> problem = as_problem(*task, plan, profile);
    return problem ? named(rival_products(*problem, profile)) : std::vector<Candidate>{};
  }
  const ReductionSpace* space = reduction_space(step.task);
  if (!space) return {};
  const auto* arg = std::get_if<ArgReduceTask>(&step.task);
  const Source source = (arg ? as_fold(*arg) : as_fold(std::get<ReduceTask>(step.task))).source;
  return space->along_rows ? named(rival_folds(rank_row_folds(*space, source, profile)))
                           : named(rival_folds(rank_column_folds(*space, source, profile)));
}

}  // namespace ingot::cuda
