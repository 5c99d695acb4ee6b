#pragma once

#include <string>

#include "backends/source/variant_source.h"

namespace ingot {

/// The source that defines `rt::main_program` (runtime/api.h): the signature, the shape checks,
/// the buffers and the steps, which call the functions that "kernels.h" declares.
std::string program_source(const Plan& plan, const MemoryPlan& memory, const VariantNames& names);

}  // namespace ingot
