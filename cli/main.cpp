#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "cli/commands.h"
#include "graph/error.h"

namespace {

enum ExitStatus : uint8_t { done = 0, failed = 1, wrong_usage = 2 };

void add_commands(CLI::App& app) {
  using namespace ingot::cli;
  app.set_version_flag("--version", "ingot " INGOT_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit status: 0 done; 1 the input was refused, the run failed or verify found a "
      "difference;\n2 wrong usage. `ingot COMMAND --help` describes a command.");
  for (const auto add : {add_compile, add_weights, add_run, add_bench, add_profile, add_verify,
                         add_inspect, add_targets})
    add(app);
  std::vector<CLI::App*> commands = app.get_subcommands({});
  commands.push_back(&app);
  for (CLI::App* command : commands) {
    command->add_flag_callback(
        "-v,--verbose", [] { spdlog::set_level(spdlog::level::debug); },
        "Log each toolchain command");
    command->add_flag_callback(
        "-q,--quiet", [] { spdlog::set_level(spdlog::level::warn); },
        "Log only warnings and errors");
  }
}

ExitStatus run(int argc, char** argv) {
  CLI::App app("ingot compiles a trained model into one small, fast library.", "ingot");
  add_commands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const bool is_unknown = chosen.empty() && argc > 1 && argv[1][0] != '-';
    spdlog::error("{}\n`ingot {}--help` shows the usage",
                  is_unknown ? "there is no command " + ingot::in_quotes(argv[1]) : error.what(),
                  chosen.empty() ? "" : chosen[0]->get_name() + ' ');
    return wrong_usage;
  }
  if (std::fflush(stdout) != 0) ingot::fail("cannot write the results to standard output");
  return done;
}

}  // namespace

int main(int argc, char** argv) try {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("ingot"));
  spdlog::set_pattern("%l: %v");
  std::signal(SIGCHLD, SIG_DFL);  // Ignored by a parent, it would hide how the toolchain ends.
  return run(argc, argv);
} catch (const std::bad_alloc&) {
  spdlog::error("out of memory");
  return failed;
} catch (const std::runtime_error& error) {
  spdlog::error("{}", error.what());
  return failed;
} catch (const std::exception& error) {
  spdlog::error("this is a bug in ingot: {}", error.what());
  return failed;
}
