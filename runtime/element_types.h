// The traits of the element types, for the compiler and for artifacts alike.
#pragma once

#include "runtime/interface.h"

namespace ingot {

struct ElementType {
  bool is_float;
  int bytes;
  const char* name;
  const char* numpy;  ///< PyTorch's too.
  const char* npy;    ///< How a .npy file describes it. Null if NumPy lacks the type.
  const char* safetensors;
  int onnx;             ///< Its number in TensorProto.DataType.
  const char* storage;  ///< The C++ type, in a kernel.
};

/// In the order of `DType`, which is that of ingot_dtype.
inline constexpr ElementType element_types[] = {
    {true, 4, "f32", "float32", "<f4", "F32", 1, "float"},
    {true, 2, "f16", "float16", "<f2", "F16", 10, "Half"},
    {true, 2, "bf16", "bfloat16", nullptr, "BF16", 16, "BFloat16"},
    {false, 8, "i64", "int64", "<i8", "I64", 7, "int64_t"},
    {false, 4, "i32", "int32", "<i4", "I32", 6, "int32_t"},
    {false, 1, "bool", "bool", "|b1", "BOOL", 9, "Bool"},
    {true, 8, "f64", "float64", "<f8", "F64", 11, "double"},
    {false, 1, "u8", "uint8", "|u1", "U8", 2, "uint8_t"},
    {false, 1, "i8", "int8", "|i1", "I8", 3, "int8_t"},
    {false, 2, "i16", "int16", "<i2", "I16", 5, "int16_t"},
    {false, 2, "u16", "uint16", "<u2", "U16", 4, "uint16_t"},
    {true, 1, "f8", "float8_e4m3fn", nullptr, "F8_E4M3", 17, "Float8"},  // Never of a port.
};

// The later types lie outside what C++ takes for the range of the enum, so they move as bits.
constexpr ingot_dtype as_dtype(int number) { return __builtin_bit_cast(ingot_dtype, number); }
constexpr int dtype_number(const ingot_tensor_info& info) {
  return __builtin_bit_cast(int, info.dtype);
}

constexpr const ElementType& traits(const ingot_tensor_info& info) {
  return element_types[dtype_number(info)];
}

}  // namespace ingot
