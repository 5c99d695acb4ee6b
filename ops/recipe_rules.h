#pragma once

#include "ops/recipe.h"

namespace ingot {

/// Whether the last step of the recipe gives its type from its operands.
bool is_well_formed(const Recipe& recipe);

}  // namespace ingot
