#pragma once

#include <functional>

#include "graph/files.h"
#include "graph/interpreter.h"

namespace ingot {

struct LoadOptions {
  int threads = 0;     ///< On a CPU. 0 is one per available core.
  int device = 0;      ///< On CUDA, the device's ordinal.
  fs::path weights{};  ///< A file of external weights, in place of the artifact's own.
  uint64_t seed = 0;   ///< Of the model's random numbers.
};

/// A loaded artifact with one context. It runs one call at a time.
class Model {
 public:
  explicit Model(const fs::path& artifact, const LoadOptions& options = {});

  /// Takes and returns host tensors; for a GPU it does the copies. For another processor each call
  /// starts the profile's emulator, and for Triton it starts Python.
  NamedTensors run(const NamedTensors& inputs) { return run_(inputs); }
  /// From another thread: the run that is under way throws at the next turn of a loop.
  void stop() { stop_(); }

 private:
  std::function<NamedTensors(const NamedTensors&)> run_;
  std::function<void()> stop_ = [] {};
};

/// The folder that `compile` wrote.
class Artifact {
 public:
  explicit Artifact(fs::path folder) : folder_(std::move(folder)) {}

  const fs::path& folder() const { return folder_; }
  Model load(const LoadOptions& options = {}) const { return Model(folder_, options); }

 private:
  fs::path folder_;
};

}  // namespace ingot
