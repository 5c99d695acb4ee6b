#pragma once

#include "artifact/manifest.h"

namespace ingot {

/// The given sizes, and a logged default for each other dynamic dimension of the inputs. The
/// defaults meet the model's checks, if a search finds such sizes.
Sizes complete_sizes(const Manifest& manifest, Sizes given);

/// Sizes that meet the checks, and are `wanted` or near them.
std::optional<Sizes> valid_sizes_near(const Sizes& wanted, const std::vector<Symbol>& symbols,
                                      const std::vector<ShapeCheck>& checks);

}  // namespace ingot
