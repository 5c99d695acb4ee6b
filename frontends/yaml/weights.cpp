#include "frontends/yaml/weights.h"

#include "frontends/npy.h"
#include "frontends/npz.h"
#include "frontends/yaml/node.h"

namespace ingot {
namespace {

/// The lengths of the first list at each depth.
Extents nested_shape(const YAML::Node& values) {
  if (!values.IsSequence()) return {};
  Extents shape = values.size() == 0 ? Extents() : nested_shape(values[0]);
  shape.insert(shape.begin(), static_cast<int64_t>(values.size()));
  return shape;
}

void collect_elements(const YAML::Node& values, std::span<const int64_t> shape,
                      std::vector<YAML::Node>& elements) {
  if (shape.empty()) {
    elements.push_back(values);
    return;
  }
  const std::vector<YAML::Node> rows = as_list(values);
  if (std::ssize(rows) != shape.front())
    fail_at(values, fmt::format("this list has {} items, but the first has {}", rows.size(),
                                shape.front()));
  for (const YAML::Node& row : rows) collect_elements(row, shape.subspan(1), elements);
}

/// In a type that holds every value of `dtype`.
Tensor read_inline(const YAML::Node& values, DType dtype) {
  const Extents shape = nested_shape(values);
  std::vector<YAML::Node> elements;
  collect_elements(values, shape, elements);
  const auto converted = [&]<class T>(T (*read)(const YAML::Node&)) {
    std::vector<T> numbers;
    std::ranges::transform(elements, std::back_inserter(numbers), read);
    return numbers;
  };
  if (is_float(dtype)) return Tensor::of(shape, converted(as_number));
  if (is_integer(dtype)) return Tensor::of(shape, converted(as_integer));
  const std::vector<bool> flags = converted(as_flag);
  return Tensor::of(shape, std::vector<int32_t>(flags.begin(), flags.end()));
}

}  // namespace

Tensor WeightReader::read(const std::string& name, const YAML::Node& fields) {
  check_keys(fields, {"file", "tensor", "values", "type"});
  const auto type = find_key(fields, "type"), values = find_key(fields, "values");
  if (values.has_value() == find_key(fields, "file").has_value())
    fail("give either 'file' or 'values'");
  if (values) {
    check_keys(fields, {"values", "type"});
    const DType dtype = type ? as_dtype(*type) : DType::f32;
    return checked_cast(read_inline(*values, dtype), dtype);
  }
  const Tensor stored = read_from_file(name, fields);
  if (type) return checked_cast(stored, as_dtype(*type));
  return stored.dtype() == DType::f64 ? checked_cast(stored, DType::f32)
                                      : without_narrow_integers(stored);
}

Tensor WeightReader::read_from_file(const std::string& name, const YAML::Node& fields) {
  const fs::path path = folder_ / as_text(required(fields, "file"));
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".npy") {
    check_keys(fields, {"file", "type"});
    return read_npy(path);
  }
  const auto tensor = find_key(fields, "tensor");
  const std::string key = tensor ? as_text(*tensor) : name;
  if (extension == ".npz") return NpzFile(path).read(key);
  if (extension != ".safetensors") fail("{} is no .npy, .npz or .safetensors file", path.string());
  return opened_.try_emplace(path, path).first->second.read(key);
}

}  // namespace ingot
