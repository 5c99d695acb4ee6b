#include "artifact/session.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <fstream>

#include "artifact/outside_run.h"
#include "runtime/element_types.h"
#include "targets/instruction_sets.h"

namespace ingot {
namespace {

/// The loader returns a library that is already open under the same name, even if the file has
/// been compiled again since. So the file's identity is spelt into the path, in `./` and `/`.
std::string path_unique_to_file(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    fail("cannot load {}: {}", path.string(), std::generic_category().message(errno));
  std::string spelling = fs::absolute(path).parent_path().string() + '/';
  for (auto bits = status.st_ino; bits != 0; bits >>= 1) spelling += (bits & 1) != 0 ? "./" : "/";
  return spelling + path.filename().string();
}

/// The loader would map a file that was cut off, and die on reading it. Section headers come last.
bool is_truncated(const fs::path& path) {
  ElfW(Ehdr) header{};
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header)) return file.eof();
  return header.e_ident[EI_MAG0] == ELFMAG0 &&
         fs::file_size(path) < header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
}

std::shared_ptr<void> open_library(const fs::path& path, const DeviceProfile& target) {
  const std::string spelling = path_unique_to_file(path);
  if (is_truncated(path)) fail("{} is truncated; copy or compile it again", path.string());
  void* handle = dlopen(spelling.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle) return {handle, dlclose};
  if (backend_of(target).runs_on_host() && !has_instructions(target)) {
    fail("{} is for a processor with {}, which this one lacks, and its profile names no emulator",
         path.string(), needed_instructions(target));
  }
  std::string_view cause = dlerror();
  if (cause.starts_with(spelling)) cause.remove_prefix(std::min(cause.size(), spelling.size() + 2));
  fail("cannot load {}: {}", path.string(), cause);
}

bool describes(const Port& port, const ingot_tensor_info& info) {
  return port.type.dtype == static_cast<DType>(dtype_number(info)) &&
         std::ssize(port.type.shape) == info.rank;
}

bool describes(const Manifest& manifest, const ingot_signature& signature) {
  const auto fits = [](const Port& port, const auto& info) { return describes(port, info); };
  return std::ranges::equal(manifest.call_inputs(),
                            std::span(signature.inputs, signature.input_count), fits,
                            &Manifest::Input::port) &&
         std::ranges::equal(manifest.call_outputs(),
                            std::span(signature.outputs, signature.output_count), fits);
}

}  // namespace

Session::Session(const fs::path& artifact, const LoadOptions& options)
    : manifest_(read_manifest(artifact, options.max_variant)), options_(options) {
  require_real_device(manifest_.target);
  const fs::path path =
      artifact / backend_of(manifest_.target).main_file(manifest_.name, manifest_.target);
  library_ = open_library(path, manifest_.target);
  // Version 1 has all that is used here, so artifacts of any age load.
  const auto table = reinterpret_cast<const ingot_api* (*)(uint32_t)>(
      dlsym(library_.get(), (manifest_.name + "_api").c_str()));
  api_ = table ? table(1) : nullptr;
  if (!api_ || !describes(manifest_, *api_->signature) ||
      (manifest_.has_flow && api_->size < sizeof(ingot_api_2)) ||
      (api_->size < sizeof(ingot_api_3) ? 0 : api_3().states->input_count) !=
          std::ssize(manifest_.states))
    fail("{} is not the library that the manifest beside it describes", path.string());

  ingot_error error;
  if (!options.weights.empty() && api_->size < sizeof(ingot_api_2))
    fail("{} is too old to take another file of weights; compile the model again", path.string());
  const std::string& variant = manifest_.target.variant;
  const ingot_model_options_3 model_options{
      {{sizeof model_options, options.device},
       options.weights.empty() ? nullptr : options.weights.c_str()},
      variant.empty() ? nullptr : variant.c_str()};
  ingot_model* model = nullptr;
  if (api_->open(&model_options.base.base, &model, &error) != INGOT_OK) throw Error(error.message);
  model_.reset(model, api_->close);
  create_context();
}

Session Session::sibling() const {
  Session other = *this;
  other.options_.seed = ++*last_seed_;
  other.create_context();
  return other;
}

void Session::create_context() {
  ingot_error error;
  const ingot_context_options_2 context_options{{sizeof context_options, options_.threads, nullptr},
                                                options_.seed};
  ingot_context* context = nullptr;
  if (api_->create_context(model_.get(), &context_options.base, &context, &error) != INGOT_OK)
    throw Error(error.message);
  context_.reset(context, api_->destroy_context);
}

}  // namespace ingot
