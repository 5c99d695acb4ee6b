#pragma once

#include <string>
#include <vector>

#include "graph/files.h"

namespace ingot {

/// A hidden folder beside the destination in which an artifact is built, so that it appears whole
/// or not at all. The destination must be missing, empty or an artifact; files in it that are not
/// that artifact's are kept.
class StagedArtifact {
 public:
  explicit StagedArtifact(const fs::path& destination);
  StagedArtifact(const StagedArtifact&) = delete;
  StagedArtifact& operator=(const StagedArtifact&) = delete;
  ~StagedArtifact();

  fs::path path() const { return scratch_.path() / "artifact"; }
  /// Where to write a file that is meant for `wanted`, which may lie inside the destination.
  fs::path redirect(const fs::path& wanted) const;
  /// What has been written so far, relative to `path()`.
  std::vector<std::string> files() const;
  void publish();

 private:
  void carry_over_foreign_files() const;

  fs::path destination_;
  TemporaryFolder scratch_;
  int lock_ = -1;  // Held while this process lives, to tell its folder from an abandoned one.
};

}  // namespace ingot
