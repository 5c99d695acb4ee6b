// The options that several commands take.
#pragma once

#include "artifact/manifest.h"
#include "cli/commands.h"
#include "graph/interpreter.h"

namespace ingot::cli {

void add_artifact_argument(CLI::App& command, std::string& folder);
void add_threads_option(CLI::App& command, int& threads);
void add_variant_option(CLI::App& command, std::string& max_variant);
/// `--dim NAME=N`, and with `takes_ranges` also `--dim NAME=MIN:MAX`.
CLI::Option* add_dim_option(CLI::App& command, DimRanges& dims, bool takes_ranges);

/// From 0 to `most`. CLI11's own range lets NaN through.
CLI::Validator seconds_up_to(double most);

/// For a path, which an unset variable of the shell leaves empty.
CLI::Validator not_empty();

/// `--inputs FOLDER`, or `--dim` for generated inputs.
struct InputOptions {
  std::optional<std::string> folder;
  DimRanges dims;
  std::optional<int64_t> state_length;

  void add_to(CLI::App& command);
  NamedTensors load(const Manifest& manifest) const;
};

/// As in `1.5 MB`, and `12.3 us`.
std::string human_bytes(double bytes);
std::string human_time(double microseconds);

}  // namespace ingot::cli
