#pragma once

#include "backends/backend.h"

namespace ingot::cpu {

const Backend& backend();

}  // namespace ingot::cpu
