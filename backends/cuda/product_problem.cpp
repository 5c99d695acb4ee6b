#include "backends/cuda/product_problem.h"

#include "backends/cuda/vectors.h"
#include "plan/strided.h"

namespace ingot::cuda {
namespace {

Packing packing_of(const ProductTask& task, const Plan& plan, const DeviceProfile& profile,
                   int64_t least_n = 16) {
  constexpr int64_t least_k = 32;
  const Shape b = shape_of_b(task);
  if (!is_static(b) || element_count(b) == 0 || !plan.is_constant(task.b)) return Packing::none;
  const bool suits_warpgroups =
      profile.has_warpgroups() && task.a.dtype != DType::f32 && task.k.value() >= least_k &&
      task.k.value() <= longest_warpgroup_sum && task.n.value() >= least_n;
  return suits_warpgroups ? Packing::panels : Packing::rows;
}

/// A window of one tap that stays inside the image reads a strided view.
std::optional<IndexMap> strided_pixels(const SlidingWindow& window) {
  std::vector<IndexMap::Axis> axes{{window.batch, window.input.batches.stride()}};
  for (const SlidingAxis& axis : window.axes) {
    if (axis.taps != 1 || axis.is_padded()) return std::nullopt;
    axes.push_back({axis.outputs, axis.pitch * axis.stride});
  }
  return map_over(axes);
}

}  // namespace

const Access* operand_read_ahead(const ProductProblem& task) {
  if (task.is_small_nk || task.is_paired) return nullptr;
  // Those copies pass L1 by, so rows that share their values would queue at one line of L2.
  const auto matrix = std::ranges::find_if(task.sink.operands, [](const Access& x) {
    return x.rows.stride() != 0 && x.columns.is_linear() && x.columns.stride() == 1 &&
           is_narrow_float(x.dtype);
  });
  return matrix == task.sink.operands.end() ? nullptr : &*matrix;
}

Shape shape_of_b(const ProductTask& task) { return {task.batch, task.n, task.k}; }

ProductProblem as_problem(const ProductTask& task, const Plan& plan, const DeviceProfile& profile) {
  if (task.a.dtype != DType::f8) return {task, packing_of(task, plan, profile)};
  ProductProblem pairs{task, Packing::panels};
  pairs.is_fp8 = true;
  pairs.k = floor_div(task.k, 2);
  pairs.a = {task.a.buffer,   DType::u16, task.a.offset, {}, map_over({{task.m, pairs.k}}),
             {{{pairs.k, 1}}}};
  return pairs;
}

std::optional<ProductProblem> as_problem(const ConvTask& task, const Plan& plan,
                                         const DeviceProfile& profile) {
  constexpr int64_t least_outputs = 4;
  if (task.table) {
    ConvTask decoded = task;
    decoded.window =
        as_dense_copy(task.window, in_whole_vectors(task.group_inputs), task.weights.dtype);
    decoded.table.reset();
    return as_problem(decoded, plan, profile);
  }
  if (task.groups > 1 && (task.group_outputs < least_outputs || task.group_inputs == 1))
    return std::nullopt;
  const auto in_groups = [&](Access access, const IndexMap& channels, int64_t group_size) {
    access.batches = map_over({{task.groups, channels.stride() * group_size}});
    access.columns = map_over({{group_size, channels.stride()}});
    return access;
  };
  Access b = in_groups(task.weights, task.weights.batches, task.group_outputs);
  b.rows.axes.push_back({task.group_inputs, task.weights.columns.stride()});
  b.rows = map_over(b.rows.axes);
  Sink sink = task.sink;
  for (Access& operand : sink.operands)
    operand = in_groups(operand, operand.columns, task.group_outputs);
  sink.output = in_groups(sink.output, sink.output.columns, task.group_outputs);

  Access a = task.window.input;
  const std::optional<IndexMap> pixels = strided_pixels(task.window);
  if (pixels) {
    a = in_groups(a, a.columns, task.group_inputs);
    a.rows = *pixels;
  }
  ProductProblem problem =
      as_problem(ProductTask{false, task.groups, task.window.output_pixels(), task.group_outputs,
                             task.window.taps() * task.group_inputs, a, b, sink, task.is_roundable},
                 plan, profile);
  problem.has_patches = !pixels;
  if (problem.has_patches && problem.packing == Packing::panels && task.groups == 1 &&
      !may_have_vectors(task.group_inputs, a)) {
    problem.ragged_channels = task.group_inputs;
    problem.k = task.window.taps() * problem.padded_channels();
  }
  const SlidingAxis& depth = task.window.axes.front();
  if (problem.has_patches && task.groups == 1 && task.group_inputs % rt::PanelLayout::depth == 0 &&
      may_have_vectors(task.group_inputs, a) && depth.inputs == 1 && !depth.is_padded()) {
    problem.mapped_window = task.window;
    // The copy engine repays even a tile that is nearly empty.
    problem.packing = packing_of(problem, plan, profile, 1);
  }
  return problem;
}

}  // namespace ingot::cuda
