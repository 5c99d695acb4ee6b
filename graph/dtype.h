#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "graph/error.h"
#include "runtime/element.h"

namespace ingot {

enum class DType : uint8_t { f32, f16, bf16, i64, i32, boolean, f64, u8, i8, i16, u16, f8 };

/// Its names and numbers in other worlds; see runtime/element_types.h.
const struct ElementType& traits(DType dtype);
/// The type whose traits pass the test, if there is one.
std::optional<DType> find_dtype(const std::function<bool(const ElementType&)>& test);

std::string to_string(DType dtype);

/// Takes the names of `to_string`, and NumPy's, in any letter case.
std::optional<DType> parse_dtype(std::string_view name);

constexpr bool is_index(DType dtype) { return dtype == DType::i64 || dtype == DType::i32; }
constexpr bool is_narrow_integer(DType dtype) { return dtype >= DType::u8 && dtype <= DType::u16; }
constexpr bool is_byte(DType dtype) { return dtype == DType::u8 || dtype == DType::i8; }
constexpr bool is_integer(DType dtype) { return is_index(dtype) || is_narrow_integer(dtype); }
constexpr bool is_float(DType dtype) { return !is_integer(dtype) && dtype != DType::boolean; }
constexpr bool is_narrow_float(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

/// The type in which kernels compute with such elements.
constexpr DType computed_type(DType dtype) {
  if (is_narrow_float(dtype) || dtype == DType::f8) return DType::f32;
  return is_narrow_integer(dtype) ? DType::i32 : dtype;
}

/// Calls `visitor` with a value of the C++ type that stores `dtype`.
template <class Visitor>
decltype(auto) visit_storage(DType dtype, Visitor visitor) {
  switch (dtype) {
    case DType::f32: return visitor(float{});
    case DType::f16: return visitor(Half{});
    case DType::bf16: return visitor(BFloat16{});
    case DType::i64: return visitor(int64_t{});
    case DType::i32: return visitor(int32_t{});
    case DType::boolean: return visitor(Bool{});
    case DType::f64: return visitor(double{});
    case DType::u8: return visitor(uint8_t{});
    case DType::i8: return visitor(int8_t{});
    case DType::i16: return visitor(int16_t{});
    case DType::u16: return visitor(uint16_t{});
    case DType::f8: return visitor(Float8{});
  }
  bug("unknown element type");
}

inline int64_t size_of(DType dtype) {
  return visit_storage(dtype, [](auto element) { return int64_t{sizeof(element)}; });
}

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>)
    return DType::f32;
  else if constexpr (std::is_same_v<T, Half>)
    return DType::f16;
  else if constexpr (std::is_same_v<T, BFloat16>)
    return DType::bf16;
  else if constexpr (std::is_same_v<T, int64_t>)
    return DType::i64;
  else if constexpr (std::is_same_v<T, int32_t>)
    return DType::i32;
  else if constexpr (std::is_same_v<T, double>)
    return DType::f64;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return DType::u8;
  else if constexpr (std::is_same_v<T, int8_t>)
    return DType::i8;
  else if constexpr (std::is_same_v<T, int16_t>)
    return DType::i16;
  else if constexpr (std::is_same_v<T, uint16_t>)
    return DType::u16;
  else if constexpr (std::is_same_v<T, Float8>)
    return DType::f8;
  else {
    static_assert(std::is_same_v<T, Bool> || std::is_same_v<T, bool>, "not an element type");
    return DType::boolean;
  }
}

}  // namespace ingot

template <>
struct fmt::formatter<ingot::DType> : ingot::FormatByToString {};
