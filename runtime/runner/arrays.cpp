#include "runtime/runner/arrays.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/element.h"
#include "runtime/runner/host.h"

namespace ingot::runner {
namespace {

constexpr char magic[] = "\x93NUMPY\x01";  // With the 0 at its end, version 1.0.

template <class T>
T& element(const Array& array, size_t i) {
  return static_cast<T*>(array.data)[i];
}

Array converted(const Array& floats, int dtype) {
  Array result(dtype, floats.shape);
  for (size_t i = 0; i < floats.count; ++i) {
    const auto x = static_cast<float>(floats.float_at(i));
    if (dtype == INGOT_F64) element<double>(result, i) = x;
    if (dtype == INGOT_F32) element<float>(result, i) = x;
    if (dtype == INGOT_F16) element<Half>(result, i) = to_half(x);
    if (dtype == INGOT_BF16) element<BFloat16>(result, i) = to_bfloat16(x);
  }
  return result;
}

/// Empty if the file has none.
std::string read_header(FILE* file) {
  char start[sizeof magic];
  uint16_t length = 0;
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, magic, sizeof magic) != 0 ||
      fread(&length, sizeof length, 1, file) != 1)
    return "";
  std::string header(length, ' ');
  return fread(header.data(), length, 1, file) == 1 ? header : "";
}

std::vector<int64_t> parse_shape(const std::string& header) {
  std::vector<int64_t> shape;
  for (size_t at = header.find('('); at < header.find(')'); at = header.find(',', at + 1)) {
    const size_t digits = header.find_first_not_of(' ', at + 1);
    if (isdigit(header[digits]) != 0) shape.push_back(strtoll(&header[digits], nullptr, 10));
  }
  return shape;
}

}  // namespace

void quit(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  exit(1);
}

Array::Array(int dtype, std::vector<int64_t> sizes) : dtype(dtype), shape(std::move(sizes)) {
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count >> 56 != 0)
      quit("a tensor is too large");
  }
  bytes = count * element_types[dtype].bytes;
  const size_t page = page_bytes(), usable = (bytes + page - 1) / page * page;
  void* memory = allocate_before_fence(usable);
  if (!memory) quit("no memory for a tensor of %zu bytes", bytes);
  char* end = static_cast<char*>(memory) + usable;
  memset(memory, 0xff, usable);  // What is never written, or lies in front, is NaN.
  data = end - bytes;
}

double Array::float_at(size_t i) const {
  if (dtype == INGOT_F64) return element<double>(*this, i);
  if (dtype == INGOT_F32) return element<float>(*this, i);
  return dtype == INGOT_F16 ? widen(element<Half>(*this, i)) : widen(element<BFloat16>(*this, i));
}

int64_t Array::integer_at(size_t i) const {
  switch (dtype) {
    case INGOT_I64: return element<int64_t>(*this, i);
    case INGOT_I32: return element<int32_t>(*this, i);
    case INGOT_I16: return element<int16_t>(*this, i);
    case INGOT_U16: return element<uint16_t>(*this, i);
    case INGOT_I8: return element<int8_t>(*this, i);
    default: return element<uint8_t>(*this, i);
  }
}

Array read_npy(const std::string& path, int dtype) {
  FILE* file = fopen(path.c_str(), "rb");
  if (!file) quit("cannot read %s: %s", path.c_str(), strerror(errno));
  const std::string header = read_header(file);
  const auto says = [&](const char* text) { return header.find(text) != std::string::npos; };
  const bool is_f32 = element_types[dtype].is_float &&
                      (says(element_types[INGOT_F32].npy) || !element_types[dtype].npy);
  const int stored = is_f32 ? INGOT_F32 : dtype;
  if (feof(file) != 0 || ferror(file) != 0 || !says(element_types[stored].npy) || !says("False") ||
      !says(")")) {
    quit("%s is no .npy file of version 1 that holds '%s' in C order", path.c_str(),
         element_types[stored].npy);
  }
  const Array array(stored, parse_shape(header));
  if (fread(array.data, 1, array.bytes, file) != array.bytes) quit("%s is truncated", path.c_str());
  fclose(file);
  return stored == dtype ? array : converted(array, dtype);
}

void write_npy(const std::string& path, const Array& array) {
  if (!element_types[array.dtype].npy) return write_npy(path, converted(array, INGOT_F32));
  std::string header = std::string("{'descr': '") + element_types[array.dtype].npy +
                       "', 'fortran_order': False, 'shape': (";
  for (const int64_t size : array.shape) header += std::to_string(size) + ", ";
  header += ")}";
  constexpr size_t alignment = 64;
  while ((sizeof magic + sizeof(uint16_t) + header.size() + 1) % alignment != 0) header += ' ';
  header += '\n';
  const auto length = static_cast<uint16_t>(header.size());

  const std::string partial = path + ".partial";
  FILE* file = fopen(partial.c_str(), "wb");
  if (file && fwrite(magic, sizeof magic, 1, file) == 1 &&
      fwrite(&length, sizeof length, 1, file) == 1 && fwrite(header.data(), length, 1, file) == 1 &&
      fwrite(array.data, 1, array.bytes, file) == array.bytes && fclose(file) == 0 &&
      rename(partial.c_str(), path.c_str()) == 0)
    return;
  const int cause = errno;
  remove(partial.c_str());
  quit("cannot write %s: %s", path.c_str(), strerror(cause));
}

}  // namespace ingot::runner
