#pragma once

#include "backends/source/kernel_function.h"

namespace ingot::triton {

/// One of a kernel's three indices: a scalar, or a block's rows or columns with their mask.
/// With no name it is 0.
struct Index {
  std::string name{}, mask{};
};

/// The elements that a block holds; see plan/access.h.
struct Place {
  Index batch, row, column;

  std::string mask() const;
};

/// Writes one Triton kernel, and keeps what its launch must pass. Asking for a size or a tensor
/// makes it a parameter.
class Kernel : public KernelFunction {
 public:
  /// The parameter through which the host learns of an index beyond a size.
  struct IndexReport {
    std::string name;
    Dim size;
  };

  /// At most `workers` programs share the tasks. The loop over them is open from here on.
  Kernel(Plan& plan, const Dim& tasks, int workers);

  /// Counts `variable` from `begin` up to `end`.
  [[nodiscard]] Scope loop(const std::string& variable, const std::string& begin,
                           const std::string& end, int64_t step);

  std::string size(const Dim& dim);
  /// Which of `count` things a task is for, if that changes every `period` tasks.
  std::string digit(const Dim& period, const Dim& count);
  Index scalar_index(const std::string& name, const Dim& period, const Dim& count);
  /// Declares `length` indices from `start` on, along axis 0 or 1, and their mask.
  Index block_index(const std::string& name, const std::string& start, int64_t length, int axis,
                    const Dim& limit);
  /// The same for a task's block: the next one after every `period` tasks.
  Index task_index(const std::string& name, const Dim& period, int64_t length, int axis,
                   const Dim& limit);

  /// A whole block as it is stored, with zeros outside the mask.
  std::string load_block(const std::string& name, const Access& access, const Place& place);
  /// Declares `name`, in the type that it is computed in. It spans only the sides that it varies
  /// along.
  std::string load(const std::string& name, const Access& access, const Place& place);
  void store(const std::string& name, const Access& access, const Place& place,
             const std::string& value);
  /// Loads and checks indices into an axis of `limit`. The result masks those that are out of
  /// range.
  Index look_up(const std::string& name, const Access& indices, const Place& place,
                const Dim& limit);

  /// The expression of a program's result. Its inputs are `first`, and then the tensors.
  std::string evaluate(const ScalarProgram& program, std::vector<std::string> first,
                       const std::string& stem, std::span<const Access> tensors,
                       const Place& place);
  /// Runs the epilogue on a variable, and stores.
  void sink(const Sink& sink, const std::string& accumulator, const Place& place);

  const Dim& tasks() const { return tasks_; }
  int workers() const { return workers_; }
  /// These follow the sizes and the pointers.
  const std::vector<IndexReport>& reports() const { return reports_; }
  /// Those that may need 64-bit indices. The launch passes the type of `index` last.
  const Shape& large_sizes() const { return large_sizes_; }
  /// From the parameters' bracket to the end.
  std::string definition() const;

 private:
  std::string pointer(const std::string& name, const Access& access, bool is_written);
  std::string offset(const IndexMap& map, const std::string& index);
  /// The pointers and the mask of an access.
  std::pair<std::string, std::string> address(const std::string& pointer, const Access& access,
                                              const Place& place, bool spans_block);
  void reach(const Dim& size);

  Dim tasks_;
  int workers_;
  std::vector<IndexReport> reports_;
  Shape large_sizes_;
};

}  // namespace ingot::triton
