// Values and names as C++ source. Text from a model passes through here, and stays text.
#pragma once

#include <string>
#include <string_view>

#include "plan/plan.h"

namespace ingot {

std::string cpp_string(std::string_view text);
/// Safe inside a comment of either kind, and at most a line long.
std::string cpp_comment(std::string_view text);
/// The type that stores an element.
std::string_view cpp_type(DType dtype);
/// A literal of the type that `dtype` is computed in: float, int64_t, int32_t or bool.
std::string cpp_number(const Number& number, DType dtype);
/// A formula over the identifiers of symbols and parts.
std::string cpp_dim(const Dim& dim, const Plan& plan);
std::string part_identifier(const std::string& name);
}  // namespace ingot
