// What a backend makes of a plan.
#pragma once

#include "backends/source/source_tree.h"
#include "backends/weight_storage.h"
#include "plan/stored_weights.h"
#include "targets/device_profile.h"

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
  object,       ///< The same in a COFF object, for the linker of a DLL.
  safetensors,  ///< One tensor for each buffer, named by `packed_name`.
};

inline std::string packed_name(BufferId buffer) { return fmt::format("w{}", buffer); }

/// The steps for one profile of a family, or for a target's only one.
struct Variant {
  DeviceProfile profile;
  Plan plan;
  MemoryPlan memory{};
};

/// All that goes into an artifact, and how to build it. Paths are relative to its folder.
struct Emitted {
  Plan plan;  ///< These two are the first variant's.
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
  StoredWeights weights = StoredWeights::of(plan, memory);
  std::vector<Variant> later_variants{};  ///< Those that have code of their own.

  bool links_weights() const {
    return weight_format == WeightFormat::bare || weight_format == WeightFormat::object;
  }
};

}  // namespace ingot
