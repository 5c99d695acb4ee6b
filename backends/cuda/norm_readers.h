// A product that reads the result of a norm, rewritten to read the norm's input.
#pragma once

#include "plan/plan.h"

namespace ingot::cuda {

/// Whether the norm's epilogue only scales and shifts each column, by constants.
bool is_affine(const RowTask& norm, const Plan& plan);

/// The result may be the product's A if the norm `is_affine`, and any operand of its epilogue.
ProductTask reading_through(const RowTask& norm, BufferId moments, ProductTask product, Plan& plan);

}  // namespace ingot::cuda
