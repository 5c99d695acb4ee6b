#include "artifact/staging.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "artifact/manifest.h"

namespace ingot {
namespace {

constexpr std::string_view scratch_prefix = ".ingot-staging-";

/// The files of the artifact that is to be replaced. Throws if the folder holds something else.
std::set<std::string> replaceable_files(const fs::path& destination) {
  if (!fs::exists(destination)) return {};
  if (!fs::is_directory(destination))
    fail("the output {} exists, and is no folder", destination.string());
  if (fs::is_empty(destination)) return {};
  if (!fs::exists(destination / Manifest::file_name)) {
    fail("the output folder {} is not empty, and holds no artifact; name a new or empty folder",
         destination.string());
  }
  const Manifest manifest =
      in_context("the output folder is left as it is", [&] { return read_manifest(destination); });
  return {manifest.files.begin(), manifest.files.end()};
}

bool is_mount_point(const fs::path& folder) {
  struct statx status{};
  return statx(AT_FDCWD, folder.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/// Gives `folder` and those inside it the permissions of their namesakes in `old`.
void inherit_permissions(const fs::path& folder, const fs::path& old) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(old, ignored);
  if (!fs::is_directory(status)) return;
  fs::permissions(folder, status.permissions() | fs::perms::owner_all, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink())
      inherit_permissions(entry.path(), old / entry.path().filename());
  }
}

/// Resolves links, so that a link to the folder stays one.
fs::path checked_destination(const fs::path& given) {
  if (given.empty()) fail("no output folder was named");
  fs::path destination = fs::weakly_canonical(fs::absolute(given));
  if (destination.filename().empty()) destination = destination.parent_path();
  if (is_mount_point(destination)) {
    fail(
        "the output folder is replaced as a whole, and {} is a mount point; name a folder inside "
        "it",
        destination.string());
  }
  replaceable_files(destination);
  if (std::error_code ignored; fs::equivalent(destination, fs::current_path(), ignored)) {
    fail(
        "the output folder is replaced as a whole, so it cannot be the current folder; name "
        "another");
  }
  if (std::error_code error; !fs::create_directories(destination.parent_path(), error) && error) {
    fail("cannot make the folder {}: {}", destination.parent_path().string(), error.message());
  }
  return destination;
}

int open_folder(const fs::path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/// Keeps other compiles from replacing the folder that is at a path.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& path) {
    // Whoever had the lock before has probably put another folder there.
    while ((folder_ = open_folder(path)) >= 0 && flock(folder_, LOCK_EX) == 0 && !is_at(path))
      close(folder_);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (folder_ >= 0) close(folder_);
  }

 private:
  bool is_at(const fs::path& path) const {
    struct stat held{}, named{};
    return fstat(folder_, &held) != 0 ||
           (stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino);
  }

  int folder_ = -1;
};

/// Removes what killed compiles left. A new folder without `artifact` may not be locked yet.
void remove_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(scratch_prefix)) continue;
    const bool is_new =
        entry.last_write_time(ignored) > fs::file_time_type::clock::now() - std::chrono::minutes(1);
    if (is_new && !fs::exists(entry.path() / "artifact", ignored)) continue;
    const int folder = open_folder(entry.path());
    if (folder < 0) continue;
    if (flock(folder, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
    close(folder);
  }
}

}  // namespace

StagedArtifact::StagedArtifact(const fs::path& destination)
    : destination_(checked_destination(destination)),
      scratch_(destination_.parent_path() / scratch_prefix),
      lock_(open_folder(scratch_.path())) {
  flock(lock_, LOCK_EX);
  remove_abandoned(destination_.parent_path());
  fs::create_directory(path());
}

StagedArtifact::~StagedArtifact() { close(lock_); }

fs::path StagedArtifact::redirect(const fs::path& wanted) const {
  if (wanted.empty()) return wanted;
  const fs::path inside =
      fs::weakly_canonical(fs::absolute(wanted)).lexically_relative(destination_);
  return *inside.begin() == ".." ? wanted : path() / inside;
}

std::vector<std::string> StagedArtifact::files() const {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path())) {
    if (!entry.is_directory()) names.insert(entry.path().lexically_relative(path()).string());
  }
  return {names.begin(), names.end()};
}

void StagedArtifact::carry_over_foreign_files() const {
  const std::set<std::string> replaceable = replaceable_files(destination_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(destination_)) {
    const fs::path name = entry.path().lexically_relative(destination_), copy = path() / name;
    const bool is_folder = entry.is_directory() && !entry.is_symlink();
    if (replaceable.contains(name.string()) || (is_folder && !fs::is_empty(entry.path()))) continue;
    fs::create_directories(is_folder ? copy : copy.parent_path());
    if (is_folder) continue;
    if (fs::exists(copy))
      fail("{} is not part of the old artifact, and the new one would overwrite it; move it away",
           entry.path().string());
    std::error_code no_link;
    fs::create_hard_link(entry.path(), copy, no_link);
    if (no_link) fs::copy(entry.path(), copy, fs::copy_options::copy_symlinks);
  }
}

void StagedArtifact::publish() {
  const auto fail_to_write = [&] {
    const std::string cause = std::generic_category().message(errno);
    fail("cannot write {}: {}", destination_.string(), cause);
  };
  inherit_permissions(path(), destination_);
  if (std::rename(path().c_str(), destination_.c_str()) == 0) return;
  if (errno != ENOTEMPTY && errno != EEXIST) fail_to_write();

  const FolderLock lock(destination_);
  carry_over_foreign_files();
  inherit_permissions(path(), destination_);
  if (renameat2(AT_FDCWD, path().c_str(), AT_FDCWD, destination_.c_str(), RENAME_EXCHANGE) == 0)
    return;
  if (errno != EINVAL && errno != ENOSYS) fail_to_write();

  // This file system cannot swap two folders. A kill in between leaves the old one under this name.
  const fs::path old = fmt::format("{}.old-{}", destination_.string(), getpid());
  fs::rename(destination_, old);
  fs::rename(path(), destination_);
  fs::remove_all(old);
}

}  // namespace ingot
