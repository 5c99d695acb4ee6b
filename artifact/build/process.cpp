#include "artifact/build/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <regex>
#include <sstream>

#include "graph/error.h"

namespace ingot {
namespace {

std::string read_until_closed(int descriptor) {
  std::string text;
  std::array<char, 4096> block{};
  while (true) {
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count > 0)
      text.append(block.data(), count);
    else if (count == 0 || errno != EINTR)
      return text;
  }
}

/// Starts the command with its output going to `output`. Returns an errno value.
int spawn(const fs::path& program, const std::vector<std::string>& command, const fs::path& folder,
          int output, pid_t& child) {
  std::vector<std::string> words = command;
  words.front() = program.string();  // Compilers find their parts from it.
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error =
      posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  const auto usable = [](const fs::path& path) {
    std::error_code ignored;
    return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
  };
  if (name.find('/') != std::string::npos)
    return usable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path ? path : "/usr/bin") + ":/usr/local/cuda/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path candidate = fs::path(folder) / name; usable(candidate))
      return fs::absolute(candidate);
  }
  return std::nullopt;
}

std::string provider_of(const std::string& program) {
  if (program == "zig") return "pip install 'ingot-compiler[toolchain]'";
  if (program == "nvcc") return "the CUDA toolkit";
  // Debian's and Ubuntu's names.
  const std::array<std::pair<const char*, const char*>, 6> packages{{
      {R"([cg]\+\+)", "g++"},
      {R"((\w+)-linux-gnu-g\+\+)", "g++-$1-linux-gnu"},
      {R"(clang\+\+(-\d+)?)", "clang$1"},
      {R"(qemu-(aarch64|riscv64|x86_64))", "qemu-user"},
      {"python3", "python3"},
      {"wine", "wine"},
  }};
  for (const auto& [pattern, package] : packages) {
    if (std::smatch match; std::regex_match(program, match, std::regex(pattern)))
      return "the package " + match.format(package);
  }
  return "";
}

fs::path require_program(const std::string& name) {
  if (const std::optional<fs::path> program = find_program(name)) return *program;
  const std::string provider = provider_of(name);
  fail("the program {} was not found{}{}", in_quotes(name),
       provider.empty() ? "" : fmt::format("; {} brings it", provider),
       name == "c++" ? fmt::format(", and {} one that serves too", provider_of("zig")) : "");
}

ProgramResult run_program(const std::vector<std::string>& command, const fs::path& folder) {
  const fs::path program = require_program(command.front());
  spdlog::debug("running {}", shell_text(command));
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0)
    fail("cannot start {}: {}", program.string(), std::generic_category().message(errno));
  pid_t child = 0;
  const int error = spawn(program, command, folder, pipe_ends[1], child);
  close(pipe_ends[1]);
  std::string output = read_until_closed(pipe_ends[0]);
  close(pipe_ends[0]);
  if (error != 0)
    fail("cannot start {}: {}", program.string(), std::generic_category().message(error));

  int status = 0;
  const bool has_status = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
  while (output.ends_with('\n')) output.pop_back();
  if (!has_status && !output.empty()) {
    spdlog::warn(
        "this process ignores SIGCHLD, so it cannot tell whether {} failed; it printed:\n{}",
        program.string(), output);
  }
  if (!WIFEXITED(status)) return {fmt::format("was killed by signal {}", WTERMSIG(status)), output};
  if (WEXITSTATUS(status) == 0) return {"", output};
  return {fmt::format("failed with status {}", WEXITSTATUS(status)), output};
}

std::string describe_failure(const ProgramResult& result, const std::vector<std::string>& command) {
  return fmt::format("{}\n  command: {}\n{}", result.failure, shell_text(command),
                     result.output.empty() ? "  it printed nothing" : result.output);
}

void run_command(const std::vector<std::string>& command, const fs::path& folder) {
  const ProgramResult result = run_program(command, folder);
  if (!result.failure.empty()) fail("the toolchain {}", describe_failure(result, command));
  if (!result.output.empty()) spdlog::debug("{}", result.output);
}

}  // namespace ingot
