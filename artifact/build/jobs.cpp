#include "artifact/build/jobs.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <future>
#include <sstream>

#include "artifact/build/process.h"
#include "graph/format.h"
#include "runtime/cpu/cores.h"

namespace ingot {
namespace {

/// The compiler is known by its file, since asking for its version would take longer than a
/// cached build.
std::string cache_key(const CompileJob& job, const SourceTree& tree) {
  const fs::path compiler = fs::canonical(require_program(job.command.front()));
  std::string inputs = fmt::format("{} {} {}\n{}\n", compiler.string(), fs::file_size(compiler),
                                   fs::last_write_time(compiler).time_since_epoch().count(),
                                   shell_text(job.command));
  for (const std::string& path : tree.dependencies(job.source))
    inputs += fmt::format("{} {}\n", path, content_hash(tree.files.at(path)));
  return content_hash(inputs);
}

/// As CMake takes it: a program such as ccache, with its arguments after semicolons.
std::vector<std::string> compiler_launcher() {
  const char* text = std::getenv("INGOT_COMPILER_LAUNCHER");
  if (!text) text = std::getenv("CMAKE_CXX_COMPILER_LAUNCHER");
  std::vector<std::string> words;
  std::istringstream list(text ? text : "");
  for (std::string word; std::getline(list, word, ';');) words.push_back(word);
  return words;
}

/// Launchers know how to make objects, but not cubins.
std::vector<std::string> launched(const CompileJob& job) {
  std::vector<std::string> command = compiler_launcher();
  if (command.empty() || !job.output.ends_with(".o")) return job.command;
  command.push_back(require_program(job.command.front()));
  command.insert(command.end(), job.command.begin() + 1, job.command.end());
  return command;
}

}  // namespace

void write_sources(const SourceTree& tree, const fs::path& folder) {
  for (const auto& [path, text] : tree.files) {
    fs::create_directories((folder / path).parent_path());
    write_file(folder / path, text);
  }
}

void run_jobs(const SourceTree& tree, const fs::path& folder, const BuildCache& cache,
              const std::function<void(size_t, size_t)>& observe) {
  std::vector<std::pair<const CompileJob*, std::string>> missing;
  for (const CompileJob& job : tree.jobs) {
    const std::string key = cache_key(job, tree);
    if (const std::optional<std::string> cached = cache.find(key))
      write_file(folder / job.output, *cached);
    else
      missing.emplace_back(&job, key);
  }
  spdlog::debug("{} of {} compile jobs are cached", tree.jobs.size() - missing.size(),
                tree.jobs.size());
  if (missing.empty()) return;

  if (observe) observe(0, missing.size());
  std::atomic<size_t> next = 0, done = 0;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < missing.size(); i = next++) {
        const auto& [job, key] = missing[i];
        run_command(launched(*job), folder);
        cache.store(key, read_file(folder / job->output));
        if (observe) observe(++done, missing.size());
      }
    } catch (...) {
      next = missing.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::clamp<size_t>(available_cores(), 1, missing.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  cache.trim();
}

}  // namespace ingot
