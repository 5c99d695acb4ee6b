#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ingot {

/// One run of a compiler in the source folder. Its result depends on nothing but the command, the
/// source and the files that the source includes, so it can be cached.
struct CompileJob {
  std::string source, output;
  std::vector<std::string> command;
};

/// A file that is linked from the outputs of some jobs.
struct LinkJob {
  std::string output;
  std::vector<CompileJob> jobs;
  std::vector<std::string> command;
  bool lacks_weights = false;  ///< See data_sections.h.
  std::vector<std::string> other_outputs{};
};

/// A file whose bytes the library holds between the symbols NAME_begin and NAME_end.
struct Blob {
  std::string name, file;
};

/// The `src/` of an artifact, and how to build it.
struct SourceTree {
  std::map<std::string, std::string> files;
  std::vector<CompileJob> jobs;  ///< Outputs that end in `.o` are linked.
  std::vector<Blob> blobs;
  std::set<std::string> libraries;  ///< Linker flags, beyond libc and libm.

  /// Adds an emitted file, and the embedded files that it includes.
  void add(const std::string& path, std::string text);
  /// Adds an embedded file likewise.
  void add_embedded(const std::string& path);
  /// The file and all that it includes.
  std::set<std::string> dependencies(const std::string& path) const;
};

}  // namespace ingot
