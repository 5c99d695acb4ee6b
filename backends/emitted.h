// What a backend makes of a plan.
#pragma once

#include "backends/source/source_tree.h"
#include "backends/weight_storage.h"
#include "plan/memory.h"

namespace ingot {

struct EmitOptions {
  std::string name = "model";
  WeightStorage weights = WeightStorage::automatic;
  bool also_static = false;
};

/// How a file holds the packed weights.
enum class WeightFormat : uint8_t {
  bare,         ///< As the steps expect them, with nothing around them.
  mapped,       ///< The same after a header; see runtime/weights/header.h.
  safetensors,  ///< One tensor for each buffer, named by `packed_name`.
};

inline std::string packed_name(BufferId buffer) { return fmt::format("w{}", buffer); }

/// All that goes into an artifact, and how to build it. Paths are relative to its folder.
struct Emitted {
  Plan plan;
  MemoryPlan memory;
  SourceTree tree;
  std::string tree_folder{};
  std::map<std::string, std::string> other_files{};
  /// To be linked in the tree's folder, and moved out of it.
  std::vector<LinkJob> products{};
  std::string weights_file{};
  WeightFormat weight_format = WeightFormat::bare;
  /// Where the tree wants a `mapped` file's header, and then its name.
  std::string header_copy{};
};

}  // namespace ingot
