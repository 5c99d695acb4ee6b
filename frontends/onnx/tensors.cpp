#include "frontends/onnx/tensors.h"

#include <onnx/onnx_pb.h>

#include <array>

#include "frontends/onnx/external_data.h"
#include "frontends/onnx/packed_types.h"
#include "frontends/stored_elements.h"
#include "runtime/element_types.h"

namespace ingot {
namespace {

using Proto = onnx::TensorProto;

/// The elements of a repeated field, each cut to its low `size` bytes.
template <class T>
std::string packed(const google::protobuf::RepeatedField<T>& field, size_t size) {
  std::string bytes;
  bytes.reserve(field.size() * size);
  for (const T& element : field) bytes.append(reinterpret_cast<const char*>(&element), size);
  return bytes;
}

std::string typed_field_bytes(const Proto& proto, DType dtype) {
  if (dtype == DType::f32) return packed(proto.float_data(), sizeof(float));
  if (dtype == DType::f64) return packed(proto.double_data(), sizeof(double));
  if (dtype == DType::i64) return packed(proto.int64_data(), sizeof(int64_t));
  return packed(proto.int32_data(), size_of(dtype));  // 16-bit floats are there as their bits.
}

ExternalData external_data_of(const Proto& proto) {
  ExternalData data;
  for (const onnx::StringStringEntryProto& entry : proto.external_data())
    data.set(entry.key(), entry.value());
  return data;
}

Tensor read_as(const Proto& proto, DType dtype, const Extents& shape, const fs::path& model_path) {
  const auto decoded = [&](std::string_view bytes) {
    return decode_elements(bytes, stored_type(dtype), shape);
  };
  if (proto.data_location() == Proto::EXTERNAL)
    return external_data_of(proto).read(model_path, dtype, shape);
  return proto.has_raw_data() ? decoded(proto.raw_data())
                              : decoded(typed_field_bytes(proto, dtype));
}

}  // namespace

std::string element_type_name(int64_t element_type) {
  // The packaged messages lack the names of the later types.
  constexpr std::array names{
      "undefined",      "float32",    "uint8",          "int8",       "uint16",   "int16",
      "int32",          "int64",      "string",         "bool",       "float16",  "float64",
      "uint32",         "uint64",     "complex64",      "complex128", "bfloat16", "float8e4m3fn",
      "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",     "float4e2m1"};
  if (element_type >= 0 && element_type < std::ssize(names)) return names.at(element_type);
  return fmt::format("number {}", element_type);
}

DType onnx_dtype(int64_t element_type) {
  const std::optional<DType> dtype =
      find_dtype([&](const ElementType& type) { return type.onnx == element_type; });
  if (dtype) return *dtype;
  fail("the element type {} is not supported; docs/onnx.md lists those that are",
       element_type_name(element_type));
}

Tensor read_onnx_tensor(const Proto& proto, const fs::path& model_path) {
  const Extents shape(proto.dims().begin(), proto.dims().end());
  const PackedType* packed = find_packed_type(proto.data_type());
  if (!packed) return read_as(proto, onnx_dtype(proto.data_type()), shape, model_path);
  return packed->decode(
      read_as(proto, DType::u8, {packed->bytes(element_count(shape))}, model_path), shape);
}

}  // namespace ingot
