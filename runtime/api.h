#pragma once

#include "runtime/program.h"

namespace ingot::rt {

/// That of the first variant, whose ports are those of all. The emitted code defines it.
extern const Program main_program;

/// The emitted code exports these entries under the model's name.
extern const ingot_api_4 api;

}  // namespace ingot::rt
