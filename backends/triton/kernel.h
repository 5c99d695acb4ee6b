#pragma once

#include "backends/plan/plan.h"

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
class Kernel {
 public:
  /// What the host passes: a size, a tensor, or the place to report an index beyond a size.
  struct IndexReport {
    Dim size;
  };
  struct Parameter {
    std::string name;
    std::variant<Dim, KernelCall::Pointer, IndexReport> argument;
  };

  /// An indented block, which ends with this object.
  class Scope {
   public:
    explicit Scope(Kernel& kernel) : kernel_(kernel) { ++kernel_.depth_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { --kernel_.depth_; }

   private:
    Kernel& kernel_;
  };

  /// At most `workers` programs share the tasks. The loop over them is open from here on.
  Kernel(const Plan& plan, const Dim& tasks, int workers);

  template <class... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    body_ += std::string(4 * depth_, ' ') + fmt::format(text, std::forward<Args>(args)...) + '\n';
  }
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
  const std::vector<Parameter>& parameters() const { return parameters_; }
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

  const Plan& plan_;
  Dim tasks_;
  int workers_;
  std::vector<Parameter> parameters_;
  std::string body_;
  size_t depth_ = 1;
  Shape large_sizes_;
};

}  // namespace ingot::triton
