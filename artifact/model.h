#pragma once

#include <functional>

#include "graph/files.h"
#include "graph/interpreter.h"

namespace ingot {

struct LoadOptions {
  int threads = 0;            ///< On a CPU. 0 is one per available core.
  int device = 0;             ///< On CUDA, the device's ordinal.
  fs::path weights{};         ///< A file of external weights, in place of the artifact's own.
  uint64_t seed = 0;          ///< Of the model's random numbers.
  std::string max_variant{};  ///< Of a library for a family: the last that it may choose.
};

class Session;

/// A loaded artifact with one context, which owns the state. It runs one call at a time.
class Model {
 public:
  explicit Model(const fs::path& artifact, const LoadOptions& options = {});

  /// Takes and returns host tensors; for a GPU it does the copies. For another processor each call
  /// starts the profile's emulator, and for Triton it starts Python.
  NamedTensors run(const NamedTensors& inputs);
  /// From another thread: the run that is under way throws at the next turn of a loop.
  void stop();

  /// The name of the variant that runs, or of the only target.
  const std::string& variant() const { return variant_; }

  /// Shares the weights, has an empty state of its own, and may run at the same time.
  Model session() const;
  void reset();
  /// Cuts the states that grow back to their first positions.
  void rewind(int64_t positions);
  /// Gives those room for so many positions.
  void reserve(int64_t positions);
  int64_t length() const;
  /// By the names of their inputs. States that are not given stay.
  NamedTensors get_state() const;
  void set_state(const NamedTensors& state);

 private:
  bool has_state() const;

  std::string variant_;
  std::shared_ptr<Session> session_;  ///< Null if another program runs the artifact.
  std::function<NamedTensors(const NamedTensors&)> run_outside_;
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
