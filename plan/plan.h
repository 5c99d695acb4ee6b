// A graph as a list of steps over buffers. Views are gone: they have become strides.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ops/recipe.h"
#include "plan/control.h"
#include "plan/projection.h"
#include "plan/state_layout.h"

namespace ingot {

struct Buffer {
  enum class Kind : uint8_t { input, output, constant, workspace };

  Kind kind;
  DType dtype;
  Dim count;                       ///< Of elements.
  int port = 0;                    ///< Of an input or an output: which one.
  std::optional<Recipe> recipe{};  ///< Of a constant.
  bool stays_on_chip = false;      ///< Only the tasks of one step use it, so it needs no memory.
  bool grows = false;       ///< It keeps its elements through a loop in which its size changes.
  bool is_carried = false;  ///< By a loop. Each step that writes it writes all of it.

  Dim bytes() const { return count * size_of(dtype); }
};

/// How a step calls its kernel: with the executor, then sizes, then pointers.
struct KernelCall {
  struct Pointer {
    BufferId buffer;
    Dim offset;
    bool is_written;
  };
  std::string kernel;
  std::string config;  ///< The backend's choices, for people.
  std::vector<Dim> sizes;
  std::vector<Pointer> pointers;
};

/// Runs whose `size` lies in the range use the candidate of this name; see search/candidates.h.
struct Choice {
  Dim size;
  Range range;
  std::string config;
};

struct Step {
  Task task;
  std::vector<std::string> operations;  ///< As in {"addmm", "relu"}.
  std::string dims;                     ///< As in "M=batch N=256 K=48".
  std::vector<std::string> origins;
  Dim flops, bytes;
  bool needs_search = true;
  int node = -1;  ///< The node of the graph whose elements the step leaves in `result`.
  Strided result{};
  std::vector<Choice> choices{};      ///< The first that applies goes before the backend's ranking.
  KernelCall call{};                  ///< Filled in by the backend.
  std::vector<Task> earlier_tasks{};  ///< A backend may let one kernel run these before `task`.
  std::vector<Control> controls{};    ///< They come before it.
  Dim guard = 1;                      ///< It runs where this is positive.
  std::vector<Strided> map_inputs{};  ///< Of a `MapTask`, broadcast to the result.
  /// If it has one, it stands for these steps, of which the last has its `task` and `result`.
  std::optional<Projection> projection{};
  std::vector<Step> parts{};
  bool runs_backwards = false;  ///< It may take its last rows first.
};

struct Port {
  std::string name;
  Type type;

  int64_t bytes(const Sizes& sizes) const {
    return element_count(evaluate(type.shape, sizes)) * size_of(type.dtype);
  }
};

struct Symbol {
  std::string name;
  std::string identifier;  ///< Its name in emitted code.
  Range range;
};

/// Only the buffers that a step's call points to end up in the artifact.
struct Plan {
  std::vector<Port> inputs, outputs;
  std::vector<StateLayout> states;           ///< Of the last so many of both.
  std::vector<std::string> constant_inputs;  ///< See `Graph`.
  std::vector<PinnedInput> pinned_inputs;
  std::vector<Symbol> symbols;  ///< Those of the inputs, and then the late ones.
  Shape late_dims;
  std::vector<ShapeCheck> checks;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Control> last_controls;
  std::unordered_multimap<size_t, BufferId> constants_by_hash{};  ///< For `add_constant`.

  /// By a constant: its shape as a matrix, and where a backend has also packed all of that.
  std::map<BufferId, std::pair<Extents, Access>> packed_matrices{};

  /// Whether a run is more than all steps in a row.
  bool has_flow() const;
  /// Whether a size is unknown at the entry of a run.
  bool is_late(const Dim& size) const;
  /// Those before that step. The number may be that of all steps.
  const std::vector<Control>& controls_before(size_t step) const {
    return step < steps.size() ? steps[step].controls : last_controls;
  }

  BufferId add_workspace(DType dtype, const Dim& count);
  /// An equal constant is stored once.
  BufferId add_constant(const Recipe& recipe);
  /// Whether the access is to a constant, and depends on no symbol.
  bool is_constant(const Access& access) const;
  /// Its elements then, as [batches, rows, columns] of the given extents.
  std::optional<Recipe> read_constant(const Access& access, const Extents& extents) const;
  /// The value that a size is taken to have where a choice must serve all its values.
  int64_t typical(const Dim& dim) const;
};

}  // namespace ingot
