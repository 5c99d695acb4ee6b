#pragma once

#include "backends/backend.h"

namespace ingot::triton {

const Backend& backend();

}  // namespace ingot::triton
