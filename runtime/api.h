#pragma once

#include "runtime/program.h"

namespace ingot::rt {

/// The program that the C interface runs. The emitted code defines it.
extern const Program main_program;

/// The emitted code exports these entries under the model's name.
extern const ingot_api_3 api;

}  // namespace ingot::rt
