#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/scalar_function.h"
#include "graph/tensor.h"

namespace ingot {

/// The position of an instruction in its program.
using Register = int;

struct Instruction {
  enum class Kind : uint8_t { input, constant, dim, cast, call };

  Kind kind;
  DType dtype;
  std::vector<Register> arguments{};
  Fn fn{};          ///< Of a call.
  int input = 0;    ///< Of an input: which one.
  Number number{};  ///< Of a constant.
  Dim dim{};        ///< Of a dim.
};

/// A short SSA list that computes one element from one element of each input; the last
/// instruction is the result. Floats of any type are computed in f32 or wider: only a cast, and
/// the store of the result, round to 16 bits.
class ScalarProgram {
 public:
  /// No instructions. As an epilogue, this leaves the accumulator as it is.
  ScalarProgram() = default;
  static ScalarProgram identity(DType dtype);

  bool empty() const { return instructions_.empty(); }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  const std::vector<DType>& input_types() const { return input_types_; }
  int input_count() const { return static_cast<int>(input_types_.size()); }
  DType result_type() const { return instructions_.back().dtype; }
  bool reads_sizes() const;
  /// Whether the program is one input, or one call of `fn` on its inputs in order, or one cast.
  bool is_identity() const;
  bool is_call(Fn fn) const;
  bool is_cast() const;
  /// Whether it compares or truncates a float, so that the last bit of that can change much.
  bool has_edges() const;
  /// The names of the functions that it calls, in order and each once.
  std::vector<std::string_view> function_names() const;

  /// The reference. Inputs broadcast to `shape`; a float result is f64. A program with edges rounds
  /// each step to f32.
  Tensor evaluate(std::span<const Tensor> inputs, const Extents& shape, const Sizes& sizes) const;

 private:
  friend class ScalarBuilder;

  std::vector<DType> input_types_;
  std::vector<Instruction> instructions_;
};

/// As in `relu(add(x0, x1))`.
std::string to_string(const ScalarProgram& program);

/// A program as nested calls, in which only results that are used twice get a name.
struct ScalarText {
  std::vector<std::pair<std::string, std::string>> definitions;  ///< Name and formula.
  std::string result;
};

/// `spell` writes one instruction, given the text of its arguments.
ScalarText to_text(
    const ScalarProgram& program,
    const std::function<std::string(const Instruction&, const std::vector<std::string>&)>& spell);

/// Checks types as instructions are added, and adds none twice.
class ScalarBuilder {
 public:
  /// The program's next input.
  Register input(DType dtype);
  Register constant(Number number, DType dtype);
  Register dim(const Dim& dim, DType dtype);
  Register cast(Register x, DType dtype);
  Register call(Fn fn, const std::vector<Register>& arguments);
  /// Gives what stands for an instruction, from the copies of those before it, or else nothing.
  using Substitute =
      std::function<std::optional<Register>(const Instruction&, const std::vector<Register>&)>;
  /// Appends a copy of `program` that reads `inputs`, and returns its result.
  Register inline_program(const ScalarProgram& program, std::span<const Register> inputs,
                          const Substitute& substitute = {});

  DType dtype(Register x) const { return program_.instructions_.at(x).dtype; }
  /// Leaves out the instructions that `result` does not need. Inputs keep their numbers.
  ScalarProgram finish(Register result) const;

 private:
  Register add(Instruction instruction);

  ScalarProgram program_;
};

}  // namespace ingot

template <>
struct fmt::formatter<ingot::ScalarProgram> : ingot::FormatByToString {};
