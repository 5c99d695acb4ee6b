#pragma once

#include <string>

#include "plan/memory.h"

namespace ingot {

/// The source that defines `rt::main_program` (runtime/api.h): the signature, the shape checks,
/// the buffers and the steps, which call the functions that "kernels.h" declares.
std::string program_source(const Plan& plan, const MemoryPlan& memory);

}  // namespace ingot
