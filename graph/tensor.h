#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "graph/type.h"

namespace ingot {

/// A dense row-major array in host memory. Copies share their elements.
class Tensor {
 public:
  /// An f32 scalar that holds 0.
  Tensor() : Tensor(DType::f32, {}) {}
  /// Filled with zeros.
  Tensor(DType dtype, Extents shape);

  template <class T>
  static Tensor of(Extents shape, const std::vector<T>& values) {
    Tensor tensor(dtype_of<T>(), std::move(shape));
    if (tensor.size() != std::ssize(values)) {
      fail("{} values do not fill the shape {}", values.size(), tensor.shape());
    }
    std::copy(values.begin(), values.end(), tensor.values<T>().begin());
    return tensor;
  }

  DType dtype() const { return dtype_; }
  const Extents& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  Type type() const { return {dtype_, to_shape(shape_)}; }

  std::span<std::byte> bytes() { return {data_.get(), byte_count()}; }
  std::span<const std::byte> bytes() const { return {data_.get(), byte_count()}; }

  /// The same, for files and hashes.
  std::span<char> chars() { return {reinterpret_cast<char*>(data_.get()), byte_count()}; }
  std::string_view raw() const {
    return {reinterpret_cast<const char*>(data_.get()), byte_count()};
  }

  /// Throws unless `T` is the element type.
  template <class T>
  std::span<T> values() {
    return {static_cast<T*>(data_as(dtype_of<T>())), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data_as(dtype_of<T>())), static_cast<size_t>(size_)};
  }

  /// The elements, converted as by `cast`.
  template <class T>
  std::vector<T> to_vector() const {
    const Tensor converted = cast(dtype_of<T>());
    return {converted.values<T>().begin(), converted.values<T>().end()};
  }

  /// Floats round to nearest. To an integer type they are truncated and saturate; NaN gives 0.
  Tensor cast(DType dtype) const;
  Tensor reshaped(Extents shape) const;
  /// A copy of the elements at `offset + sum(index[axis] * strides[axis])`.
  Tensor strided_copy(const Extents& shape, const Extents& strides, int64_t offset = 0) const;
  Tensor broadcast_to(const Extents& shape) const;
  Tensor transposed(const Axes& order) const;

  /// Same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  size_t byte_count() const { return static_cast<size_t>(size_ * size_of(dtype_)); }
  void* data_as(DType dtype) const;

  DType dtype_;
  Extents shape_;
  int64_t size_;
  std::shared_ptr<std::byte> data_;
};

Extents row_major_strides(const Extents& shape);

}  // namespace ingot
