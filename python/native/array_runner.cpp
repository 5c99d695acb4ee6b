// The usual call from Python: NumPy arrays or torch tensors that a CPU's library can take as they
// lie.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "runtime/interface.h"

namespace nb = nanobind;

namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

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
  bool take_tensor(nb::handle tensor) {
    if (!nb::cast<bool>(tensor.attr("is_cpu")) || !nb::cast<bool>(tensor.attr("is_contiguous")()) ||
        nb::cast<bool>(tensor.attr("is_neg")()))
      return false;
    view_.len = view_.itemsize = nb::cast<Py_ssize_t>(tensor.attr("itemsize"));
    for (const nb::handle size : tensor.attr("shape"))
      view_.len *= sizes_.emplace_back(nb::cast<Py_ssize_t>(size));
    view_.ndim = static_cast<int>(sizes_.size());
    view_.shape = sizes_.data();
    view_.buf = PyLong_AsVoidPtr(tensor.attr("data_ptr")().ptr());
    return begin() % view_.itemsize == 0;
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
  /// data. `module` is numpy or torch, and the types are its own.
  ArrayRunner(uintptr_t api, bool is_held, const nb::object& module, std::vector<nb::object> names,
              std::vector<nb::object> dtypes, nb::object error)
      : api_(*reinterpret_cast<const ingot_api*>(api)),  // NOLINT(performance-no-int-to-ptr)
        is_held_(is_held),
        is_torch_(nb::hasattr(module, "Tensor")),
        names_(std::move(names)),
        dtypes_(std::move(dtypes)),
        error_(std::move(error)),
        type_(module.attr(is_torch_ ? "Tensor" : "ndarray")),
        empty_(module.attr("empty")) {}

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
    check(without_gil(api_.run, context, given.data(), places.data(), &error), error);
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
    return is_torch_ ? memory.take_tensor(array) : memory.take_array(array, port >= input_count());
  }

  nb::object new_array(size_t port, const ingot_shape& shape, Borrowed& memory) const {
    nb::list sizes;
    for (const int64_t size : sizes_of(shape)) sizes.append(size);
    nb::object array =
        is_torch_ ? empty_(sizes, nb::arg("dtype") = dtypes_[port], nb::arg("device") = "cpu")
                  : empty_(sizes, dtypes_[port]);
    if (!take(array, port, memory)) throw std::bad_alloc();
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
  nb::object error_, type_, empty_;
  nb::object dtype_ = nb::steal(PyUnicode_InternFromString("dtype"));
};

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A daemon thread may hold a model to the end.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
  nb::class_<ArrayRunner>(module, "ArrayRunner")
      .def(nb::init<uintptr_t, bool, const nb::object&, std::vector<nb::object>,
                    std::vector<nb::object>, nb::object>())
      .def("run", &ArrayRunner::run, nb::arg(), nb::arg().none(), nb::arg().none());
}
