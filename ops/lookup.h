#pragma once

#include "graph/op.h"

namespace ingot {

/// A scalar program over rows of tables, such as a sum of embeddings. Operands: `tables` pairs of a
/// table [rows, width] and its indices, then the program's other inputs. The gathered rows and
/// those inputs broadcast against each other.
struct Lookup {
  static constexpr std::string_view name = "lookup";
  static constexpr bool needs_search = false;

  ScalarProgram program;
  int tables;

  std::string attributes() const { return fmt::format("{} tables, {}", tables, program); }
  bool reads_sizes() const { return program.reads_sizes(); }
  bool has_edges() const { return program.has_edges(); }
  Validity validate(Operands in) const;
  Type infer(Operands in) const;
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  Tensor evaluate(Tensors in) const;
};

}  // namespace ingot
