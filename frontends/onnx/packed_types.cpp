#include "frontends/onnx/packed_types.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/recipe.h"

namespace ingot {
namespace {

enum OnnxTypeCode : uint8_t { e4m3fnuz = 18, e5m2, e5m2fnuz, uint4, int4, e2m1, uint2 = 25, int2 };

constexpr std::array<PackedType, 8> packed_types{{{e4m3fnuz, 8, DType::f16, 3, 8},
                                                  {e5m2, 8, DType::f16, 2, 15},
                                                  {e5m2fnuz, 8, DType::f16, 2, 16},
                                                  {uint4, 4, DType::u8},
                                                  {int4, 4, DType::i8},
                                                  {e2m1, 4, DType::f8, 1, 1},
                                                  {uint2, 2, DType::u8},
                                                  {int2, 2, DType::i8}}};

double number_of(const PackedType& type, int code) {
  const int sign = 1 << (type.bits - 1), magnitude = code % sign, unit = 1 << type.mantissa_bits;
  if (!is_float(type.held_as)) return code > type.most() ? code - 2 * sign : code;
  if (type.onnx == e5m2) return widen(Half{static_cast<uint16_t>(code << 8)});
  if (code == sign && type.onnx != e2m1) return NAN;
  const int exponent = magnitude / unit;
  return std::ldexp((code < sign ? 1.0 : -1.0) * (magnitude % unit + (exponent > 0 ? unit : 0)),
                    std::max(exponent, 1) - type.bias - type.mantissa_bits);
}

}  // namespace

Tensor PackedType::decode(const Tensor& bytes, const Extents& shape) const {
  Tensor numbers(DType::f64, {1 << bits});
  for (int code = 0; double& number : numbers.values<double>()) number = number_of(*this, code++);
  const Tensor table = numbers.cast(held_as), codes = Recipe(bytes).unpacked(bits).evaluate();
  Tensor result(held_as, shape);
  visit_storage(held_as, [&]<class T>(T) {
    std::ranges::transform(codes.values<uint8_t>().first(result.size()), result.values<T>().begin(),
                           [entries = table.values<T>()](uint8_t code) { return entries[code]; });
  });
  return result;
}

const PackedType* find_packed_type(int64_t element_type) {
  const auto* found = std::ranges::find(packed_types, element_type, &PackedType::onnx);
  return found == packed_types.end() ? nullptr : found;
}

std::map<std::string, const PackedType*> packed_tensors(const onnx::GraphProto& graph) {
  std::map<std::string, const PackedType*> found;
  const auto note = [&](const std::string& name, const onnx::TensorProto& tensor) {
    if (const PackedType* type = find_packed_type(tensor.data_type())) found[name] = type;
  };
  for (const onnx::TensorProto& tensor : graph.initializer()) note(tensor.name(), tensor);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_t() && node.output_size() > 0) note(node.output(0), attribute.t());
      if (attribute.has_g()) found.merge(packed_tensors(attribute.g()));
    }
  }
  return found;
}

}  // namespace ingot
