#include "artifact/build/build.h"

#include <malloc.h>

#include <cmath>
#include <fstream>

#include "artifact/build/append_weights.h"
#include "artifact/build/jobs.h"
#include "artifact/build/process.h"
#include "artifact/weights/weight_file.h"
#include "backends/source/c_interface.h"
#include "backends/source/data_sections.h"
#include "backends/source/library_source.h"

namespace ingot {
namespace {

/// Shares of a usual build.
constexpr double after_weights = 0.2, after_jobs = 0.9;

/// Returns the header, which is known only when all else is written.
std::string write_hashed(const Emitted& emitted, const fs::path& path,
                         const std::function<void(std::string_view block)>& observe) {
  std::string hashes;
  for (const auto& [offset, recipe] : emitted.weights.by_offset)
    hashes += fmt::format("{} ", offset);
  WeightFile::of(emitted).write(path, {}, [&](std::string_view block) {
    hashes += content_hash(block);
    observe(block);
  });
  std::string header = WeightFile::of(emitted, content_hash(hashes)).header;
  if (!std::fstream(path, std::ios::binary | std::ios::in | std::ios::out)
           .write(header.data(), std::ssize(header))
           .flush())
    fail("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  return header;
}

void write_weights(const Emitted& emitted, const fs::path& folder, const std::string& recipes_hash,
                   const Progress& progress) {
  double written = 0;
  const auto observe = [&](std::string_view block) {
    written += static_cast<double>(block.size());
    progress(after_weights * written / static_cast<double>(emitted.weights.bytes),
             "packing the weights");
  };
  const fs::path path = folder / emitted.weights_file;
  const bool is_mapped = emitted.weight_format == WeightFormat::mapped;
  WeightFile file = WeightFile::of(emitted, recipes_hash);
  if (is_mapped && recipes_hash.empty())
    file.header = write_hashed(emitted, path, observe);
  else
    file.write(path, {}, observe);
  if (is_mapped)
    write_file(folder / emitted.header_copy, file.header + emitted.weights_file + '\0');
}

/// The toolchain's own program of this name, which for a cross compiler is not the one on PATH.
std::string companion_program(const std::string& name, const DeviceProfile& profile) {
  const ProgramResult asked =
      run_program({profile.toolchain.compiler, "-print-prog-name=" + name}, ".");
  return asked.failure.empty() ? asked.output : name;
}

/// One object in which only the C interface is global, so that several models link together.
void build_archive(const LinkJob& whole, const DeviceProfile& profile, const std::string& name,
                   const fs::path& source) {
  if (profile.toolchain.is_zig())
    fail("a static library needs the system's compiler and binutils; the package g++ brings them");
  const std::string& object = whole.output;
  run_command(whole.command, source);
  std::vector<std::string> hide{companion_program("objcopy", profile), object};
  for (const std::string& symbol : c_symbols(name))
    hide.push_back("--keep-global-symbol=" + symbol);
  // GCC makes a template's static data "unique", which can become local only once it is weak.
  run_command({hide.front(), "--wildcard", "--weaken-symbol=_Z*", object}, source);
  run_command(hide, source);
  run_command({companion_program("ar", profile), "rcsD", "../lib" + name + ".a", object}, source);
  fs::remove(source / object);
}

}  // namespace

void build_artifact(Emitted emitted, const DeviceProfile& profile, const EmitOptions& options,
                    const fs::path& folder, const std::string& recipes_hash,
                    const Progress& progress) {
  const fs::path source = folder / emitted.tree_folder;
  SourceTree& tree = emitted.tree;
  write_sources(tree, source);
  for (const auto& [path, text] : emitted.other_files) write_file(folder / path, text);
  write_weights(emitted, folder, recipes_hash, progress);
  emitted.plan = {};
  emitted.weights = {};
  emitted.later_variants = {};
  malloc_trim(0);

  tree.jobs.clear();
  for (const LinkJob& product : emitted.products) {
    for (const CompileJob& job : product.jobs) {
      if (std::ranges::count(tree.jobs, job.output, &CompileJob::output) == 0)
        tree.jobs.push_back(job);
    }
  }
  run_jobs(tree, source, BuildCache(), [&](size_t done, size_t all) {
    progress(
        std::lerp(after_weights, after_jobs, static_cast<double>(done) / static_cast<double>(all)),
        fmt::format("compiling: {} of {} files are done", done, all));
  });
  progress(after_jobs, "linking");
  for (const LinkJob& product : emitted.products) run_command(product.command, source);
  if (options.also_static)
    build_archive(whole_object_job(emitted, profile), profile, options.name, source);

  for (const LinkJob& product : emitted.products) {
    if (product.lacks_weights)
      append_weights(source / product.output, source / weights_file, folder / product.output);
    else
      fs::rename(source / product.output, folder / product.output);
    fs::remove(source / product.output);
    for (const std::string& file : product.other_outputs) fs::rename(source / file, folder / file);
  }
  for (const CompileJob& job : tree.jobs) fs::remove(source / job.output);
  if (emitted.links_weights()) fs::remove(folder / emitted.weights_file);
  if (!emitted.header_copy.empty()) fs::remove(folder / emitted.header_copy);
}

}  // namespace ingot
