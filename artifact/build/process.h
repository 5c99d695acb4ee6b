#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/files.h"

namespace ingot {

/// Looks on PATH, and where CUDA installs itself. A name with a slash is a path.
std::optional<fs::path> find_program(const std::string& name);
/// As in "the package qemu-user"; empty if it is not known.
std::string provider_of(const std::string& program);
/// Throws if there is none, naming its provider.
fs::path require_program(const std::string& name);

struct ProgramResult {
  std::string failure;  ///< As in "failed with status 2"; empty if it did not.
  std::string output;   ///< Of both streams.
};

/// Runs a command in a folder, without a shell.
ProgramResult run_program(const std::vector<std::string>& command, const fs::path& folder);
/// The failure, the command and all that it printed.
std::string describe_failure(const ProgramResult& result, const std::vector<std::string>& command);
/// Runs a command of the toolchain, and throws if it fails.
void run_command(const std::vector<std::string>& command, const fs::path& folder);

}  // namespace ingot
