// The usual call from Python: NumPy arrays or torch tensors that a library can take as they lie.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "runtime/interface.h"

namespace nb = nanobind;

namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

/// A lookup by a name that is interned makes and hashes no string.
nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

struct TensorAttributes {
  nb::object is_contiguous = interned("is_contiguous"), is_neg = interned("is_neg"),
             shape = interned("shape"), data_ptr = interned("data_ptr"),
             device = interned("device");
};

/// The memory of an array or a tensor, which the caller holds.
class Borrowed {
 public:
  Borrowed() = default;
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { PyBuffer_Release(&view_); }

  /// These two give false unless it is dense and aligned.
  bool take_array(nb::handle array, bool is_written) {
    const int wishes = PyBUF_C_CONTIGUOUS | (is_written ? PyBUF_WRITABLE : 0);
    if (PyObject_GetBuffer(array.ptr(), &view_, wishes) == 0) return begin() % view_.itemsize == 0;
    PyErr_Clear();
    return false;
  }

  /// Not through `numpy()`, after which a tensor could never be resized.
  bool take_tensor(nb::handle tensor, Py_ssize_t item_bytes, const TensorAttributes& names) {
    if (!tensor.attr(names.is_contiguous)().is(Py_True) || tensor.attr(names.is_neg)().is(Py_True))
      return false;
    for (const nb::handle size : tensor.attr(names.shape))
      sizes_.push_back(nb::cast<Py_ssize_t>(size));
    take_new_tensor(tensor, sizes_, item_bytes, names);
    view_.ndim = static_cast<int>(sizes_.size());
    view_.shape = sizes_.data();
    return begin() % item_bytes == 0;
  }

  void take_new_tensor(nb::handle tensor, std::span<const int64_t> sizes, Py_ssize_t item_bytes,
                       const TensorAttributes& names) {
    view_.len = std::accumulate(sizes.begin(), sizes.end(), item_bytes, std::multiplies());
    view_.buf = PyLong_AsVoidPtr(tensor.attr(names.data_ptr)().ptr());
  }

  ingot_input as_input() const { return {view_.buf, view_.ndim, shape().data()}; }
  ingot_output as_output() const { return {view_.buf, static_cast<size_t>(view_.len)}; }
  std::span<const int64_t> shape() const { return {view_.shape, static_cast<size_t>(view_.ndim)}; }
  bool overlaps(const Borrowed& other) const {
    return this != &other && std::max(begin(), other.begin()) < std::min(end(), other.end());
  }

 private:
  uintptr_t begin() const { return reinterpret_cast<uintptr_t>(view_.buf); }
  uintptr_t end() const { return begin() + view_.len; }

  Py_buffer view_{};
  std::vector<Py_ssize_t> sizes_;  // Of a tensor.
};

std::span<const int64_t> sizes_of(const ingot_shape& shape) {
  return {shape.dims, static_cast<size_t>(shape.rank)};
}

class ArrayRunner {
 public:
  /// `api` is the address of the library's table. With `is_held`, an output's shape depends on
  /// data, which only a CPU's may here. `module` is numpy or torch, and the types and the device
  /// are its own.
  ArrayRunner(uintptr_t api, bool is_held, const nb::object& module, nb::object device,
              std::vector<nb::object> names, std::vector<nb::object> dtypes, nb::object error)
      : api_(*reinterpret_cast<const ingot_api*>(api)),  // NOLINT(performance-no-int-to-ptr)
        is_held_(is_held),
        is_torch_(!device.is_none()),
        names_(std::move(names)),
        dtypes_(std::move(dtypes)),
        error_(std::move(error)),
        device_(std::move(device)),
        type_(module.attr(is_torch_ ? "Tensor" : "ndarray")),
        empty_(module.attr("empty")) {
    for (const nb::object& dtype : dtypes_) {
      item_bytes_.push_back(nb::cast<Py_ssize_t>(dtype.attr("itemsize")));
      if (is_torch_)  // This takes half the time of `empty` with its keywords.
        tensor_makers_.push_back(
            empty_(0, nb::arg("dtype") = dtype, nb::arg("device") = device_).attr("new_empty"));
    }
  }

  /// Returns None, before it has done anything, for whatever needs a conversion or a message.
  nb::object run(uintptr_t address, nb::handle inputs, nb::handle outputs) const {
    auto* context = reinterpret_cast<ingot_context*>(address);  // NOLINT(performance-no-int-to-ptr)
    std::vector<Borrowed> memory(names_.size());
    if (!borrow(inputs, 0, input_count(), memory) || nb::len(inputs) != input_count() ||
        !(outputs.is_none() ||
          (!is_held_ && borrow(outputs, input_count(), names_.size(), memory))))
      return nb::none();
    std::vector<ingot_input> given(input_count());
    for (size_t i = 0; i < given.size(); ++i) given[i] = memory[i].as_input();
    if (is_held_) return run_held(context, given);

    std::vector<ingot_shape> shapes(output_count() + 1);
    ingot_error error;
    check(api_.output_shapes(context, given.data(), shapes.data(), &error), error);
    std::vector<ingot_output> places(output_count() + 1);
    nb::dict results;
    for (size_t i = 0, port = input_count(); i < output_count(); ++i, ++port) {
      Borrowed& own = memory[port];
      if (const nb::handle callers = find(outputs, port); !callers) {
        results[names_[port]] = new_array(port, shapes[i], own);
      } else if (std::ranges::equal(own.shape(), sizes_of(shapes[i])) &&
                 std::ranges::none_of(memory, [&](auto& other) { return own.overlaps(other); })) {
        results[names_[port]] = callers;
      } else {
        return nb::none();
      }
      places[i] = own.as_output();
    }
    const auto run_and_wait = [&] {
      const ingot_status status = api_.run(context, given.data(), places.data(), &error);
      return status == INGOT_OK ? api_.wait(context, &error) : status;
    };
    check(without_gil(run_and_wait), error);
    return results;
  }

 private:
  size_t input_count() const { return api_.signature->input_count; }
  size_t output_count() const { return api_.signature->output_count; }

  nb::handle find(nb::handle arrays, size_t port) const {
    return arrays.is_none() ? nullptr : PyDict_GetItem(arrays.ptr(), names_[port].ptr());
  }

  /// False unless each entry of the dict is a plain array for one of these ports.
  bool borrow(nb::handle arrays, size_t first, size_t end, std::span<Borrowed> memory) const {
    if (!PyDict_CheckExact(arrays.ptr())) return false;
    size_t count = 0;
    for (size_t port = first; port < end; ++port) {
      const nb::handle array = find(arrays, port);
      if (!array) continue;
      if (!array.type().is(type_) || !nb::getattr(array, dtype_).equal(dtypes_[port]) ||
          !take(array, port, memory[port]))
        return false;
      ++count;
    }
    return count == nb::len(arrays);
  }

  bool take(nb::handle array, size_t port, Borrowed& memory) const {
    if (!is_torch_) return memory.take_array(array, port >= input_count());
    return nb::getattr(array, attributes_.device).equal(device_) &&
           memory.take_tensor(array, item_bytes_[port], attributes_);
  }

  nb::object new_array(size_t port, const ingot_shape& shape, Borrowed& memory) const {
    nb::list sizes;
    for (const int64_t size : sizes_of(shape)) sizes.append(size);
    if (is_torch_) {
      nb::object tensor =
          shape.rank == 0 ? tensor_makers_[port](sizes) : tensor_makers_[port](*sizes);
      memory.take_new_tensor(tensor, sizes_of(shape), item_bytes_[port], attributes_);
      return tensor;
    }
    nb::object array = empty_(sizes, dtypes_[port]);
    if (!memory.take_array(array, true)) throw std::bad_alloc();
    return array;
  }

  nb::object run_held(ingot_context* context, const std::vector<ingot_input>& given) const {
    std::vector<ingot_result> held(output_count());
    ingot_error error;
    check(without_gil(reinterpret_cast<const ingot_api_2&>(api_).run_held, context, given.data(),
                      held.data(), &error),
          error);
    nb::dict results;
    for (size_t i = 0, port = input_count(); i < held.size(); ++i, ++port) {
      Borrowed copy;
      results[names_[port]] = new_array(port, held[i].shape, copy);
      if (const auto [data, bytes] = copy.as_output(); bytes > 0)
        std::memcpy(data, held[i].data, bytes);
    }
    return results;
  }

  static ingot_status without_gil(auto entry, auto... arguments) {
    const nb::gil_scoped_release released;
    return entry(arguments...);
  }

  void check(ingot_status status, const ingot_error& error) const {
    if (status == INGOT_OK) return;
    PyErr_Format(error_.ptr(), "%s", error.message);
    throw nb::python_error();
  }

  const ingot_api& api_;
  bool is_held_, is_torch_;
  std::vector<nb::object> names_, dtypes_;  // Of the inputs, and then of the outputs.
  std::vector<Py_ssize_t> item_bytes_;
  std::vector<nb::object> tensor_makers_;
  nb::object error_, device_, type_, empty_;
  nb::object dtype_ = interned("dtype");
  TensorAttributes attributes_;
};

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A daemon thread may hold a model to the end.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
  nb::class_<ArrayRunner>(module, "ArrayRunner")
      .def(nb::init<uintptr_t, bool, const nb::object&, nb::object, std::vector<nb::object>,
                    std::vector<nb::object>, nb::object>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("run", &ArrayRunner::run, nb::arg(), nb::arg().none(), nb::arg().none());
}
