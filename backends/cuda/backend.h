#pragma once

#include "backends/backend.h"

namespace ingot::cuda {

const Backend& backend();

}  // namespace ingot::cuda
