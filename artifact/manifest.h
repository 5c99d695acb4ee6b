#pragma once

#include <optional>

#include "backends/backend.h"
#include "graph/files.h"
#include "graph/interpreter.h"
#include "passes/fusion.h"
#include "passes/quantization/mode.h"

namespace ingot {

/// What `manifest.json` says of an artifact. docs/artifact.md describes the format.
struct Manifest {
  static constexpr int format_version = 1;
  static constexpr std::string_view file_name = "manifest.json";

  struct Input {
    Port port;
    /// If the input is used as indices: the size of the smallest axis that they index.
    std::optional<Dim> index_limit;
    std::optional<Extents> pinned{};  ///< The only elements that it may hold.
  };
  struct State {
    std::optional<int> axis;  ///< Along which it grows.
    Shape first_shape;
  };
  struct Weight {
    Port port;
    bool is_replaceable;
  };

  /// One candidate for a step, as the tuner measured it.
  struct Trial {
    std::string range;  ///< Of the step's dynamic size, as in "M=2..16"; empty if it has none.
    Sizes sizes;        ///< At which it was measured.
    std::string config;
    double microseconds = 0;
    bool is_chosen = false;
    std::string failure;  ///< Why it was dropped, if it was; it then has no time.
  };
  /// Where a step leaves its result: in an output, or in a buffer of the workspace.
  struct Result {
    bool is_output;
    int number;
    Type type;
    Dim offset;
    Shape strides;
  };
  struct Step {
    std::string kernel, config, dims;
    std::vector<std::string> operations, origins;
    Dim flops, bytes;
    /// As in "input 0", "output 1", "weight 4096" (its offset) and "buffer 2".
    std::vector<std::string> reads, writes;
    Shape product{};                ///< Of a matrix product: batch, M, N and K. Else empty.
    DType arithmetic = DType::f32;  ///< The type that a product multiplies in.
    std::vector<Trial> trials{};
    std::optional<Result> result{};
  };
  struct Buffer {
    Dim bytes;
    int first_step, last_step;
    std::vector<int> below;
    std::optional<int> cell{};  ///< See `MemoryPlan::Slot`.
  };

  std::string name, compiler_version;
  DeviceProfile target;
  /// Of a family: all its profiles, and the names of those that have code and a manifest.
  std::vector<DeviceProfile> family;
  std::vector<std::string> variants;
  std::optional<DType> precision;
  std::optional<Quantization> quantize;
  std::vector<std::string> keep_float;
  std::string calibration, calibration_hash;  ///< Where the samples were, if there were any.
  DimRanges dims;                             ///< Those that were fixed too.
  Shape late_dims;
  bool has_flow = false;           ///< Steps may be left out or repeated, or have late sizes.
  std::vector<ShapeCheck> checks;  ///< Those at entry, without messages. Older artifacts list none.
  std::vector<Input> inputs;
  std::vector<std::string> constant_inputs;  ///< See `Graph`.
  std::vector<Port> outputs;
  /// Of the last so many inputs and outputs. Tools see the model as a function of all.
  std::vector<State> states;
  std::optional<DType> cache_type;
  std::vector<std::string> keep;  ///< These two are the options that chose the outputs.
  std::map<std::string, int64_t> last;
  bool is_replaceable = false;
  std::vector<Weight> weights;  ///< Those that have names. Older artifacts list none.
  int64_t weight_bytes = 0;
  std::string weights_file;  ///< Empty if they are in the library, or the manifest is older.
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::vector<DeclinedFusion> declined;
  std::vector<std::string> files;  ///< All that belong to the artifact.

  /// `file_name`, but for a family's later variants.
  std::string own_file() const;

  std::span<const Input> call_inputs() const {
    return std::span(inputs).first(inputs.size() - states.size());
  }
  std::span<const Port> call_outputs() const {
    return std::span(outputs).first(outputs.size() - states.size());
  }
  std::span<const Input> state_inputs() const { return std::span(inputs).last(states.size()); }
  std::span<const Port> state_outputs() const { return std::span(outputs).last(states.size()); }
};

/// Adds all but the options of the compile, `files` and the trials. The graph is the optimised one.
Manifest describe_artifact(const std::string& name, const Graph& graph, const Emitted& emitted,
                           const DeviceProfile& target, Manifest manifest = {});

/// The same manifest, of another variant.
Manifest with_steps(Manifest manifest, const DeviceProfile& target, const Plan& plan,
                    const MemoryPlan& memory);

/// The names that `--split-dim` gave to its compile.
std::set<std::string> split_dims_of(const Manifest& manifest);

/// Reads a model as the compile of this artifact did: with its dimensions, and its outputs.
Graph load_as_compiled(const fs::path& model, const Manifest& manifest);

/// Gives a model the states and the outputs that the compile of this artifact gave it.
void choose_as_compiled(Graph& model, const Manifest& manifest);

/// The tensor that a caller gives for a port. Throws if there is none of its type.
const Tensor& find_input(const NamedTensors& inputs, const Port& port);

std::string to_json(const Manifest& manifest);
/// Throws unless what it would write reads back.
void write_manifest(const fs::path& artifact, const Manifest& manifest);
Manifest parse_manifest(std::string_view json);
/// Of a family, that of the variant which runs here, up to the one that `max_variant` names.
Manifest read_manifest(const fs::path& artifact, const std::string& max_variant = "");

}  // namespace ingot
