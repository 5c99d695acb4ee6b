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
  int onnx;                ///< Its number in TensorProto.DataType.
  const char* storage;     ///< The C++ type, in a kernel.
  const char* enumerator;  ///< Of ingot_dtype. Null if no model's tensor has the type.
};

/// In the order of `DType`, which begins as ingot_dtype does.
inline constexpr ElementType element_types[] = {
    {true, 4, "f32", "float32", "<f4", "F32", 1, "float", "INGOT_F32"},
    {true, 2, "f16", "float16", "<f2", "F16", 10, "Half", "INGOT_F16"},
    {true, 2, "bf16", "bfloat16", nullptr, "BF16", 16, "BFloat16", "INGOT_BF16"},
    {false, 8, "i64", "int64", "<i8", "I64", 7, "int64_t", "INGOT_I64"},
    {false, 4, "i32", "int32", "<i4", "I32", 6, "int32_t", "INGOT_I32"},
    {false, 1, "bool", "bool", "|b1", "BOOL", 9, "Bool", "INGOT_BOOL"},
    {true, 8, "f64", "float64", "<f8", "F64", 11, "double", nullptr},
};

constexpr const ElementType& traits(ingot_dtype dtype) { return element_types[dtype]; }

}  // namespace ingot
