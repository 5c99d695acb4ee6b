// Values and scalar programs as Python. Text from a model passes through here, and stays text.
#pragma once

#include "graph/scalar_program.h"

namespace ingot::triton {

std::string python_string(const std::string& text);
std::string torch_type(DType dtype);

/// The Triton type that `dtype` is computed in.
std::string_view triton_computed_type(DType dtype);
/// From an element as it is stored to the type that it is computed in, and back.
std::string widened(const std::string& stored, DType dtype);
std::string narrowed(const std::string& computed, DType dtype);

/// A literal without a type.
std::string python_number(const Number& number);
/// A scalar of the type that `dtype` is computed in, from a literal or a size.
std::string scalar(const std::string& number, DType dtype);

/// `size` spells the dims that the program reads.
ScalarText python_program(const ScalarProgram& program, const std::vector<std::string>& inputs,
                          const std::function<std::string(const Dim&)>& size);

/// Throws for a type that this backend lacks.
void check_has_type(DType dtype);

}  // namespace ingot::triton
