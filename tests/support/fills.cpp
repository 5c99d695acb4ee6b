#include "tests/support/fills.h"

namespace ingot::test {

Fill normal(double mean, double deviation) {
  return std::normal_distribution<double>(mean, deviation);
}
Fill uniform(double low, double high) { return std::uniform_real_distribution<double>(low, high); }

Fill integers(int64_t low, int64_t high) {
  return [=](std::mt19937& random) {
    return static_cast<double>(std::uniform_int_distribution(low, high)(random));
  };
}

Fill one_of(const std::vector<double>& values) {
  return [=](std::mt19937& random) { return values[random() % values.size()]; };
}

Fill sometimes(double rare, int period, const Fill& usual) {
  return [=](std::mt19937& random) { return random() % period == 0 ? rare : usual(random); };
}

Tensor random_tensor(const Extents& shape, DType dtype, const Fill& fill, std::mt19937& random) {
  Tensor values(DType::f64, shape);
  for (double& value : values.values<double>()) value = fill(random);
  return values.cast(dtype);
}

}  // namespace ingot::test
