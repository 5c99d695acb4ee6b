// Random tensors.
#pragma once

#include <functional>
#include <random>

#include "graph/tensor.h"

namespace ingot::test {

/// Makes the elements of an input, as f64; they are then cast to its type.
using Fill = std::function<double(std::mt19937&)>;

Fill normal(double mean = 0, double deviation = 1);
Fill uniform(double low, double high);
/// Both ends included.
Fill integers(int64_t low, int64_t high);
Fill one_of(const std::vector<double>& values);
/// `usual`, but `rare` about once in `period` elements.
Fill sometimes(double rare, int period, const Fill& usual);

Tensor random_tensor(const Extents& shape, DType dtype, const Fill& fill, std::mt19937& random);

}  // namespace ingot::test
