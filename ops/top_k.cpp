#include "ops/top_k.h"

#include <cmath>
#include <numeric>

#include "ops/gather_elements.h"
#include "ops/rows.h"

namespace ingot {
namespace {

template <class T>
void list_best(const std::vector<T>& elements, int64_t length, bool largest, Tensor& result) {
  const auto is_above = [](T a, T b) { return std::isnan(a) ? !std::isnan(b) : a > b; };
  std::vector<int64_t> order(length);
  for (int64_t row = 0, k = result.shape().back(); row * k < result.size(); ++row) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
      return is_above(elements[row * length + (largest ? a : b)],
                      elements[row * length + (largest ? b : a)]);
    });
    std::copy_n(order.begin(), k, result.values<int64_t>().begin() + row * k);
  }
}

}  // namespace

Validity TopIndices::validate(Operands in) const {
  Validity validity = takes_operands(in, 1);
  if (validity)
    validity.require(in[0].dtype != DType::boolean && in[0].rank() > 0,
                     "takes numbers with at least one axis, not {}", in[0]);
  if (!validity) return validity;
  for (const Comparison& inside : {at_most(0, k), at_most(k, in[0].shape.back())})
    validity.require_any({inside}, "cannot take {} of {} elements", k, in[0].shape.back());
  return validity;
}

DimMap TopIndices::extract_dims(Operands in) { return row_dims(in); }

Tensor TopIndices::evaluate(Tensors in) const {
  Tensor result(DType::i64, ingot::evaluate(infer(std::vector{in[0].type()}).shape, in.sizes));
  if (is_float(in[0].dtype()))
    list_best(in[0].to_vector<double>(), in[0].shape().back(), largest, result);
  else
    list_best(in[0].to_vector<int64_t>(), in[0].shape().back(), largest, result);
  return result;
}

TopK top_k(Value x, const Dim& k, int64_t axis, bool largest) {
  const int along = normalize_axis(axis, x.rank());
  const Value indices =
      transpose(x.graph().add(TopIndices{k, largest}, {transpose(x, along, -1)}), along, -1);
  return {x.graph().add(GatherElements{along}, {x, indices}), indices};
}

}  // namespace ingot
