// Weights in a file beside the library.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/weights.h"
#include "runtime/weights/header.h"

namespace ingot::rt {
namespace {

/// Empty if the library cannot tell where it is.
char weights_path[PATH_MAX];

/// Sets `weights_path`, and tells whether a file is there.
bool look_beside(const char* library) {
  char folder[PATH_MAX], absolute[PATH_MAX];
  const char* slash = strrchr(library, '/');
  snprintf(folder, sizeof folder, "%.*s.", slash ? static_cast<int>(slash - library + 1) : 0,
           library);
  const char* name = held_by_library() + sizeof(WeightsHeader);
  return realpath(folder, absolute) &&
         snprintf(weights_path, PATH_MAX, "%s/%s", absolute, name) < PATH_MAX &&
         access(weights_path, F_OK) == 0;
}

/// At load time, since the library's path may be relative, and the program may change its folder.
/// If that path is a link, the weights may lie beside the link or beside its target.
[[gnu::constructor]] void find_weights() {
  Dl_info library;
  char target[PATH_MAX];
  const char* name = dladdr(weights_path, &library) != 0 ? library.dli_fname : "";
  if (look_beside(name)) return;
  // Linked into a program that was found through PATH, the library is known by a bare name.
  if (realpath(strchr(name, '/') ? name : "/proc/self/exe", target)) look_beside(target);
}

/// The cause comes first, so that a long path cannot push it out of the message.
ingot_status refuse(const char* cause, const char* path, ingot_error* error) {
  return report(error, INGOT_BAD_WEIGHTS, "cannot load the weights (%s): %s", cause, path);
}

/// The weights themselves are not read: that would take longer than the first run.
ingot_status check_file(int file, const char* path, const WeightsHeader& wanted,
                        ingot_error* error) {
  WeightsHeader found;
  if (pread(file, &found, sizeof found, 0) < 0) return refuse(strerror(errno), path, error);
  // Not fstat, which is a symbol only since glibc 2.33.
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END)),
             whole = sizeof wanted + wanted.weight_bytes;
  if (memcmp(found.magic, wanted.magic, sizeof found.magic) != 0)
    return refuse("this is no file of ingot's weights", path, error);
  if (size >= sizeof found && memcmp(&found, &wanted, sizeof found) != 0)
    return refuse("the file belongs to another library; copy the two together", path, error);
  if (size == whole) return INGOT_OK;
  char cause[128];
  snprintf(cause, sizeof cause, "the file is %s: it has %zu bytes instead of %zu",
           size < whole ? "truncated" : "too long", size, whole);
  return refuse(cause, path, error);
}

ingot_status map_file(int file, const char* path, size_t size, void*& mapping, ingot_error* error) {
  mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (mapping != MAP_FAILED) return INGOT_OK;
  if (errno != ENOMEM) return refuse(strerror(errno), path, error);
  return report(error, INGOT_OUT_OF_MEMORY, "cannot map %zu bytes of weights", size);
}

}  // namespace

ingot_status HostWeights::open(const char* given_path, ingot_error* error) {
  const char* path = given_path ? given_path : weights_path;
  const auto& header = *reinterpret_cast<const WeightsHeader*>(held_by_library());
  const int file = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 && errno == ENOENT && !given_path)
    return refuse("the file is missing; it must lie beside the library", path, error);
  if (file < 0) return refuse(strerror(errno), path, error);
  void* mapping = nullptr;
  ingot_status status = check_file(file, path, header, error);
  if (status == INGOT_OK)
    status = map_file(file, path, sizeof header + header.weight_bytes, mapping, error);
  ::close(file);
  INGOT_TRY(status);
  data_ = static_cast<const char*>(mapping) + sizeof header;
  bytes_ = header.weight_bytes;
  return INGOT_OK;
}

void HostWeights::close() const {
  if (data_)
    munmap(const_cast<char*>(data_) - sizeof(WeightsHeader), sizeof(WeightsHeader) + bytes_);
}

}  // namespace ingot::rt
