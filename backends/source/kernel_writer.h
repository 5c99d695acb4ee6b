#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/source/kernel_function.h"

namespace ingot {

/// Writes the function of one step. Asking for a size or a tensor makes it a parameter, and gives
/// the text that names it in the body. Lambdas call the scalar functions by their names in
/// graph/scalar_function.h, and `at.load`, `at.store`, `at.splat` and `cast<T>`.
class KernelWriter : public KernelFunction {
 public:
  /// With `shares_sizes`, each size is a parameter as a whole, bar the smallest static ones.
  KernelWriter(Plan& plan, const Step& step, bool shares_sizes = false)
      : KernelFunction(plan, 2), step_(step), shares_sizes_(shares_sizes) {}

  const std::vector<Choice>& choices() const { return step_.choices; }

  /// Gives 1 or 0. It is a parameter, so that steps that differ in it share a kernel.
  std::string runs_backwards() {
    return size_parameter(step_.runs_backwards ? 1 : 0, "runs_backwards");
  }

  /// `384_c` if the size is static, else an Index.
  std::string size(const Dim& dim);
  /// As arguments.
  std::string sizes(const Shape& dims);
  std::string input_pointer(const std::string& name, BufferId buffer, const Dim& offset = 0);
  std::string output_pointer(const std::string& name, BufferId buffer, const Dim& offset = 0);
  /// Memory that lives for this step only.
  std::string scratch(const std::string& name, DType dtype, const Dim& count);
  /// From here on the buffer is no parameter, but starts at this expression.
  void relocate(BufferId buffer, std::string start) { relocated_[buffer] = std::move(start); }
  /// The expression of a View (kernels/view.h).
  std::string input_view(const std::string& name, const Access& access);
  std::string output_view(const std::string& name, const Access& access);
  /// Declares `name` as that View.
  std::string input(const std::string& name, const Access& access) {
    return declare(name, input_view(name, access));
  }
  std::string output(const std::string& name, const Access& access) {
    return declare(name, output_view(name, access));
  }

  /// Declares `source(at)`, which returns the elements.
  std::string source(const Source& source);
  /// The same, with the names of views that are declared already.
  std::string source(const ScalarProgram& program, const std::vector<std::string>& views);
  /// Declares the operands of an attention's scores, and returns the inputs for their `function`s.
  std::vector<std::string> score_inputs(const AttentionTask& task);
  /// Declares `name(acc, at)`, which returns the program's result for these expressions.
  std::string function(const std::string& name, const ScalarProgram& program,
                       const std::vector<std::string>& inputs);
  /// Declares `sink(acc, at)`, which runs the epilogue and stores. Its operands are declared by
  /// `declare_operand`, which by default is `input`.
  using DeclareOperand = std::function<std::string(const std::string& name, const Access&)>;
  std::string sink(const Sink& sink, const DeclareOperand& declare_operand = {});

  /// Declares `sink(left, right, at)`, whose columns are the pairs of all groups, one after
  /// another.
  std::string sink(const std::vector<ColumnGroup>& groups);
  /// Declares `name(acc, at)`, which returns what the sink would store.
  std::string epilogue(const std::string& name, const Sink& sink);
  /// The expression of a map of kernels/view.h.
  std::string index_map(std::span<const IndexMap::Axis> axes);

  /// Adds `const auto name = value;` to the body, and returns the name.
  std::string declare(const std::string& name, const std::string& value);

  /// As declarations.
  std::vector<std::string> parameters() const;

 private:
  std::string pointer(const std::string& name, const KernelCall::Pointer& pointer);
  std::string view(const std::string& data, const Access& access);
  /// Declares the views as `stem` and a number, and adds their loads to `inputs`.
  std::vector<std::string> with_loads(std::vector<std::string> inputs, const std::string& stem,
                                      const std::vector<Access>& accesses);
  std::string formula(const Dim& dim);
  /// The statements of a lambda, in which `finish` wraps the program's result.
  std::string lambda_body(const ScalarProgram& program, const std::vector<std::string>& inputs,
                          const std::function<std::string(const std::string&)>& finish);

  const Step& step_;
  bool shares_sizes_;
  std::map<BufferId, std::string> relocated_;
};

/// `void NAME(Executor& executor, PARAMETERS)`: what a backend defines, and the program calls.
std::string kernel_signature(const std::string& name, const KernelWriter& writer);

}  // namespace ingot
