#pragma once

#include <optional>
#include <string>

#include "artifact/model.h"
#include "backends/weight_storage.h"
#include "graph/graph.h"
#include "passes/quantization/mode.h"
#include "profiler/tuning/options.h"

namespace ingot {

struct CompileOptions {
  std::string target = "host";  ///< A built-in profile's name, or the path of a YAML profile.
  fs::path output{};            ///< The artifact's folder.
  std::string name = "model";   ///< Of the library and the header, and the prefix of the C symbols.
  /// f32, f16 or bf16: the arithmetic, not the inputs and outputs. By default the model's own.
  std::optional<DType> precision{};
  fs::path dump_passes{};  ///< A folder for the graph after each pass.
  TuningOptions tuning{};
  WeightStorage weights = WeightStorage::automatic;
  /// Lets f32 products on an NVIDIA GPU round their operands to 11 bits, for the tensor cores.
  bool allow_tf32 = false;
  bool static_library = false;  ///< Also writes `libNAME.a`.
  /// Keeps the named weights external and open to `replace_weights`.
  bool replaceable = false;
  std::vector<std::string> keep{};  ///< The only outputs to compile; by default all.
  /// Outputs of which only the last position along that axis is computed.
  std::map<std::string, int64_t> last{};
  /// Lets a CPU's convolutions store several times their weights, where that makes them faster.
  bool winograd = true;
  std::optional<Quantization> quantize{};
  fs::path calibration{};  ///< A folder of samples for `quantize`: input folders, or .npz files.
  std::vector<std::string> keep_float{};  ///< Nodes that `quantize` leaves as they are.
  /// By input: the output that becomes it in the next run, beside those of `Graph::state`.
  std::map<std::string, std::string> state{};
  bool auto_state = false;  ///< Also pairs the exporters' usual names.
  /// f32, f16 or bf16: what attention's caches among the states are kept in. By default the
  /// precision if that is given, else f16 with `quantize`, else the model's own.
  std::optional<DType> cache_type{};
};

/// Builds the graph into a library. If this throws, the output folder is as it was.
Artifact compile(Graph graph, const CompileOptions& options);

}  // namespace ingot
