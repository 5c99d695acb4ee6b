// From a task to the kernels that run it.
#pragma once

#include "backends/cuda/config_text.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cuda {

/// One `__global__` function, and its grid. A grid of no blocks is not launched.
struct Launch {
  std::string header;  ///< Of the kernel that is called.
  std::string config;  ///< The value of the constant `config`, which `call` uses.
  std::string call;
  int threads;
  Dim blocks, slices = 1;
  int64_t shared_bytes = 0;
  int cluster_blocks = 1;
  int resident_blocks = 0;  ///< If not 0, the registers must let this many share a multiprocessor.
  /// If there are any, the kernel has a parameter `maps`, which these host expressions make.
  std::vector<std::string> row_maps{};
  bool needs_maps = false;  ///< If one is not valid, a run goes on to the next alternative.
  /// It is for many rows, and has no registers to spare for arguments that it would load.
  bool is_large = false;
};

struct Alternative {
  Condition when;
  std::vector<Launch> launches;
};

struct LoweredTask {
  std::vector<Alternative> alternatives;  ///< A run takes the first whose condition holds.
  bool checks_indices = false;            ///< The calls use a parameter `bad_index`.
  size_t main_launch = 0;                 ///< Which launch of each alternative does the work.
};

// What all of a task's kernels declare before their call goes to `writer`.
#define INGOT_DECLARE(Kind) \
  LoweredTask lower(const Kind& task, KernelWriter& writer, const DeviceProfile& profile);
INGOT_FOR_EACH_TASK(INGOT_DECLARE)
#undef INGOT_DECLARE

/// Whether the second task maps each result of a norm, which others read too.
bool maps_rows_again(const Task& first, const Task& second);

// For a step that has `earlier_tasks`: those two, a pair of products (product_pair.h), or a chain.
LoweredTask lower_rows_and_map(const RowTask& task, const MapTask& map, KernelWriter& writer);
std::optional<LoweredTask> lower_pair(const Step& step, KernelWriter& writer,
                                      const DeviceProfile& profile);
LoweredTask lower_chain(const Step& step, KernelWriter& writer, const DeviceProfile& profile);

/// One kernel that does all of a step where there are few rows, as in the runs of a model with
/// state.
struct Shortcut {
  Condition when;
  std::function<LoweredTask(KernelWriter&)> lower;
};

std::optional<Shortcut> few_rows_shortcut(const Projection& projection,
                                          const DeviceProfile& profile);
std::optional<Shortcut> few_queries_shortcut(const AttentionTask& task, const Plan& plan,
                                             const DeviceProfile& profile);

// What the lower_*.cpp files share.

/// The expressions of weights as their kernels read them, with K along the columns.
std::string b_operand(const ProductProblem& task, KernelWriter& writer);
std::string coded_rows(const CodedProductTask& task, KernelWriter& writer);

/// A reduction of either kind.
struct FoldProblem {
  std::string fold;  ///< A type of kernels/folds.cuh.
  ReductionSpace space;
  Source source;
  Sink sink;
};

FoldProblem as_fold(const ReduceTask& task);
FoldProblem as_fold(const ArgReduceTask& task);
/// Declares `source`, `sink` and `Fold`.
void declare_fold(const FoldProblem& problem, KernelWriter& writer);

/// For the code that launches.
std::string host_size(KernelWriter& writer, const Dim& size);

inline LoweredTask one_launch(const Launch& launch, bool checks_indices = false) {
  return {{{{}, {launch}}}, checks_indices};
}

/// The expression of a view as a row operand; see kernels/tile_reader.cuh.
std::string matrix_rows(const std::string& view, const Dim& columns, const Access& access);

/// The host's expression of a RowMap for all matrices of an access, which starts at `data`.
std::string map_matrices(const std::string& data, const Access& matrices, const Dim& rows,
                         const Dim& columns, int tile_rows, KernelWriter& writer);
/// The same for a result that leaves through outboxes.
std::string map_boxes(const std::string& data, const Access& matrices, const Dim& rows,
                      const Dim& columns, int tile_columns, KernelWriter& writer);

/// The launch of a kernel that calls `sweep`.
Launch sweep(std::string header, const rt::SweepConfig& config, const Dim& rows, const Dim& columns,
             std::string call);

/// `a` is declared already: as Patches if the problem `has_patches`, and else as a view.
LoweredTask lower_product(const ProductProblem& problem, KernelWriter& writer,
                          const DeviceProfile& profile);

/// Lowers the configs that a run can reach.
template <class Config, class Lower>
std::vector<Alternative> alternatives(const Ranking<Config>& ranking, Lower launches_of,
                                      bool (*may_decline)(const Config&) = nullptr) {
  std::vector<Alternative> lowered;
  for (const auto& [config, when] : reachable(ranking, may_decline))
    lowered.push_back({when, launches_of(config)});
  return lowered;
}

}  // namespace ingot::cuda
