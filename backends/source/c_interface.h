// The functions that a library exports under its model's name.
#pragma once

#include <string>

#include "plan/plan.h"

namespace ingot {

/// The C99 header `NAME.h`.
std::string c_header(const std::string& name, const Plan& plan, bool is_family);

/// The definitions, which forward to `rt::api`.
std::string c_exports(const std::string& name, const Plan& plan, bool is_family);

/// The names of those functions.
std::vector<std::string> c_symbols(const std::string& name);

}  // namespace ingot
