// Two products of one A with constant weights, of which the second's epilogue alone reads the
// first, as in GEGLU and SwiGLU. They run as one product whose columns alternate between the two.
#pragma once

#include "backends/cuda/product_problem.h"

namespace ingot::cuda {

/// Whether the tasks are such a pair, if nothing else reads the first.
bool make_a_pair(const Task& first, const Task& second, const Plan& plan);

/// Whether the step is such a pair, and no chain.
bool runs_as_pair(const Step& step, const Plan& plan);

/// Adds the weights to the plan.
ProductProblem as_problem(const ProductTask& first, const ProductTask& second, Plan& plan,
                          const DeviceProfile& profile);

/// The parts of a projection, in which two products of floats are one step.
std::vector<Step> with_pairs_joined(std::vector<Step> parts, Plan& plan);

}  // namespace ingot::cuda
