#include "backends/cuda/fold_norms.h"

#include "backends/cuda/kernels/configs.h"
#include "backends/cuda/norm_readers.h"
#include "backends/cuda/product_pair.h"
#include "backends/cuda/step_search.h"

namespace ingot::cuda {
namespace {

/// Each tile adds up the strips of its rows again, which costs more than a kernel for longer rows.
constexpr int64_t longest_row = 1280;

std::vector<Task*> tasks_of(Step& step) {
  std::vector<Task*> tasks;
  tasks.reserve(step.earlier_tasks.size() + 1);
  for (Task& task : step.earlier_tasks) tasks.push_back(&task);
  tasks.push_back(&step.task);
  return tasks;
}

class NormFolder {
 public:
  NormFolder(Plan& plan, const DeviceProfile& profile) : plan_(plan), profile_(profile) {}

  /// Returns whether the step is no longer needed.
  bool fold(const Step& step) {
    const auto* norm = std::get_if<RowTask>(&step.task);
    if (!norm || !step.earlier_tasks.empty() || !is_foldable(*norm)) return false;
    const BufferId result = norm->sink.output.buffer;
    const std::vector<Step*> writers = writers_of(norm->input.buffer, plan_);
    const std::vector<Step*> readers = readers_of(result, plan_);
    if (writers.size() != 1 || !can_record(*writers.front(), *norm) ||
        writers_of(result, plan_).size() != 1 || readers.empty() ||
        !std::ranges::all_of(readers,
                             [&](Step* reader) { return can_read_through(*reader, *norm); }))
      return false;

    const BufferId moments =
        plan_.add_workspace(DType::f32, norm->rows * (norm->length.value() / rt::moment_strip * 2));
    std::get<ProductTask>(writers.front()->task).recorded_moments = moments;
    for (Step* reader : readers) {
      for (Task* task : tasks_of(*reader)) {
        if (reads(*task, result))
          *task = reading_through(*norm, moments, std::get<ProductTask>(*task), plan_);
      }
    }
    credit(readers, step);
    return true;
  }

 private:
  bool is_foldable(const RowTask& norm) const {
    const Buffer& result = plan_.buffers[norm.sink.output.buffer];
    return (norm.kind == RowTask::Kind::layer_norm || norm.kind == RowTask::Kind::rms_norm) &&
           norm.length.is_static() && norm.length.value() % rt::moment_strip == 0 &&
           norm.length.value() <= longest_row && is_narrow_float(norm.input.dtype) &&
           result.dtype == norm.input.dtype && result.kind == Buffer::Kind::workspace &&
           is_affine(norm, plan_);
  }

  /// Null unless the task has the norm's rows, and weights in panels.
  const ProductTask* as_fitting_product(const Task& task, const RowTask& norm) const {
    const auto* product = std::get_if<ProductTask>(&task);
    return product && product->batch == 1 && product->m == norm.rows &&
                   as_problem(*product, plan_, profile_).packing == Packing::panels
               ? product
               : nullptr;
  }

  bool can_record(const Step& step, const RowTask& norm) const {
    const ProductTask* product = as_fitting_product(step.task, norm);
    return product && step.earlier_tasks.empty() && product->n == norm.length &&
           product->sink.output == norm.input && !product->recorded_moments;
  }

  bool can_read_through(Step& step, const RowTask& norm) const {
    const Access& result = norm.sink.output;
    return (runs_as_pair(step, plan_) || step.earlier_tasks.empty()) &&
           std::ranges::all_of(tasks_of(step), [&](const Task* task) {
             const ProductTask* product = as_fitting_product(*task, norm);
             const auto is_whole_or_other = [&](const Access& operand, const Dim& columns) {
               return operand.buffer != result.buffer ||
                      (operand == result && columns == norm.length);
             };
             return product && !product->norm_before && is_whole_or_other(product->a, product->k) &&
                    std::ranges::all_of(product->sink.operands, [&](const Access& operand) {
                      return is_whole_or_other(operand, product->n);
                    });
           });
  }

  Plan& plan_;
  const DeviceProfile& profile_;
};

}  // namespace

void fold_norms(Plan& plan, const DeviceProfile& profile) {
  NormFolder folder(plan, profile);
  remove_steps(plan, [&](const Step& step) { return folder.fold(step); });
}

}  // namespace ingot::cuda
