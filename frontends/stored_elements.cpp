#include "frontends/stored_elements.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/element_types.h"

namespace ingot {
namespace {

static_assert(std::endian::native == std::endian::little);

Tensor copied(std::string_view bytes, DType dtype, const Extents& shape) {
  Tensor tensor(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(bytes)), tensor.bytes().begin());
  return tensor;
}

template <class Stored, class Wide>
Tensor widened(std::string_view bytes, const Extents& shape) {
  Tensor tensor(dtype_of<Wide>(), shape);
  for (const char* next = bytes.data(); Wide & element : tensor.values<Wide>()) {
    Stored stored;
    std::memcpy(&stored, next, sizeof stored);
    next += sizeof stored;
    if constexpr (std::is_same_v<Wide, Bool>) {
      element = static_cast<Bool>(stored != 0);
    } else {
      if (!std::in_range<Wide>(stored)) fail("{} does not fit in {}", stored, tensor.dtype());
      element = static_cast<Wide>(stored);
    }
  }
  return tensor;
}

/// The type whose elements are these bytes, if there is one. A boolean has bytes that are no value.
std::optional<DType> same_dtype(StoredType type) {
  return find_dtype([&](const ElementType& candidate) {
    const DType dtype = parse_dtype(candidate.name).value();
    return dtype != DType::boolean && stored_type(dtype) == type;
  });
}

}  // namespace

StoredType stored_type(DType dtype) {
  using enum StoredType::Kind;
  const auto size = static_cast<int>(size_of(dtype));
  if (dtype == DType::bf16) return {brain_float, size};
  if (dtype == DType::boolean) return {boolean, size};
  if (dtype == DType::u8 || dtype == DType::u16) return {unsigned_integer, size};
  return {is_float(dtype) ? real : signed_integer, size};
}

Tensor decode_elements(std::string_view bytes, StoredType type, const Extents& shape) {
  const int64_t needed = element_count(shape) * type.size;
  if (std::ssize(bytes) != needed) {
    fail("the data is {}: the shape {} needs {} bytes, but there are {}",
         std::ssize(bytes) < needed ? "truncated" : "too long", shape, needed, bytes.size());
  }
  std::string swapped;
  if (type.big_endian) {
    swapped = bytes;
    for (auto element = swapped.begin(); element != swapped.end(); element += type.size)
      std::reverse(element, element + type.size);
    bytes = swapped;
  }
  if (const std::optional<DType> dtype = same_dtype({type.kind, type.size}))
    return copied(bytes, *dtype, shape);
  using enum StoredType::Kind;
  const auto is = [&](StoredType::Kind kind, int size) {
    return type.kind == kind && type.size == size;
  };
  if (is(unsigned_integer, 4)) return widened<uint32_t, int64_t>(bytes, shape);
  if (is(unsigned_integer, 8)) return widened<uint64_t, int64_t>(bytes, shape);
  if (is(boolean, 1)) return widened<uint8_t, Bool>(bytes, shape);
  fail("elements of {} bytes are not supported", type.size);
}

Tensor read_elements(const fs::path& path, int64_t offset, int64_t bytes, StoredType type,
                     const Extents& shape) {
  if (const std::optional<DType> dtype = same_dtype(type);
      dtype && bytes == element_count(shape) * type.size) {
    Tensor tensor(*dtype, shape);
    read_file_part(path, offset, tensor.chars());
    return tensor;
  }
  std::string stored(bytes, '\0');
  read_file_part(path, offset, stored);
  return decode_elements(stored, type, shape);
}

Tensor checked_cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result = tensor.cast(dtype);
  const Tensor wide_before = tensor.cast(DType::f64), wide_after = result.cast(DType::f64);
  const auto before = wide_before.values<double>(), after = wide_after.values<double>();
  for (size_t i = 0; i < before.size(); ++i) {
    const bool fits = is_float(dtype) && is_float(tensor.dtype())
                          ? std::isfinite(before[i]) == std::isfinite(after[i])
                          : before[i] == after[i];
    if (!fits) fail("element {} is {}, which does not fit in {}", i, before[i], dtype);
  }
  return result;
}

}  // namespace ingot
