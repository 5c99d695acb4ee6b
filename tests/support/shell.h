#pragma once

#include <sys/wait.h>

#include <cstdlib>

#include "artifact/build/process.h"
#include "graph/format.h"

namespace ingot::test {

struct Finished {
  int status;
  std::string out, err;
};

/// Runs a shell command in a folder. `ingot` is the program that was just built.
inline Finished shell(const fs::path& folder, const std::string& command) {
  const TemporaryFolder logs;
  const auto quoted = [](const fs::path& path) { return shell_text({path.string()}); };
  const std::string line = fmt::format("cd {} && PATH={}:$PATH && ({}\n) >{} 2>{}", quoted(folder),
                                       quoted(INGOT_BINARY_DIR), command,
                                       quoted(logs.path() / "out"), quoted(logs.path() / "err"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(logs.path() / "out"),
          read_file(logs.path() / "err")};
}

}  // namespace ingot::test
