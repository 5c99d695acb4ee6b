#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace ingot::cli {

// Each adds one subcommand, whose callback throws if the command fails.
void add_compile(CLI::App& app);
void add_weights(CLI::App& app);
void add_run(CLI::App& app);
void add_bench(CLI::App& app);
void add_profile(CLI::App& app);
void add_verify(CLI::App& app);
void add_inspect(CLI::App& app);
void add_targets(CLI::App& app);

}  // namespace ingot::cli
