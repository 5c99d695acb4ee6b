#include "backends/build/library.h"

#include <malloc.h>

#include "backends/build/jobs.h"
#include "backends/build/makefile.h"
#include "backends/build/paged_file.h"
#include "backends/build/process.h"
#include "backends/build/weights.h"
#include "backends/source/c_interface.h"

namespace ingot {
namespace {

constexpr std::string_view data_source = "data.s";

/// Assembly that includes the weights and the blobs, each in a section of its own.
std::string data_assembly(std::vector<Blob> blobs) {
  blobs.push_back({std::string(weights_section.substr(1)), std::string(weights_file)});
  std::string text = "/* The data inside the library. Emitted by ingot. */\n";
  for (const Blob& blob : blobs) {
    text += fmt::format(R"(  .section .{0}, "a", %progbits
  .balign 256
  .globl {0}_begin, {0}_end
  .hidden {0}_begin, {0}_end
{0}_begin:
  .incbin "{1}"
{0}_end:
  .byte 0

)",
                        blob.name, blob.file);
  }
  return text + "  .section .note.GNU-stack, \"\", %progbits\n";
}

LinkJob link_job(const std::string& output, const std::vector<CompileJob>& jobs,
                 const DeviceProfile& profile, const std::vector<std::string>& flags) {
  std::vector<std::string> command{profile.toolchain.compiler, "-o", output};
  command.insert(command.end(), profile.toolchain.flags.begin(), profile.toolchain.flags.end());
  for (const CompileJob& job : jobs) {
    if (job.output.ends_with(".o")) command.push_back(job.output);
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return {output, jobs, {}, command};
}

LinkJob library_job(const SourceTree& tree, const DeviceProfile& profile, const std::string& file) {
  std::vector<std::string> flags(tree.libraries.begin(), tree.libraries.end());
  flags.insert(flags.end(),
               {std::string(data_source), "-shared", "-nodefaultlibs",
                "-Wl,-z,defs,--as-needed,--gc-sections,-soname," + file, "-lm", "-lc", "-lgcc"});
  LinkJob job = link_job(file, tree.jobs, profile, flags);
  job.other_inputs = {std::string(data_source), std::string(weights_file)};
  return job;
}

/// Adds the runner's source to the tree.
LinkJob runner_job(SourceTree& tree, const DeviceProfile& profile) {
  std::vector<CompileJob> jobs;
  for (const char* source : {"runtime/runner/main.cpp", "runtime/runner/arrays.cpp"}) {
    tree.add_embedded(source);
    jobs.push_back(host_job(source, profile));
  }
  return link_job(std::string(runner_file), jobs, profile,
                  {"-s", "-static-libstdc++", "-static-libgcc", "-Wl,--gc-sections", "-ldl"});
}

/// The toolchain's own program of this name, which for a cross compiler is not the one on PATH.
std::string companion_program(const std::string& name, const DeviceProfile& profile) {
  const ProgramResult asked =
      run_program({profile.toolchain.compiler, "-print-prog-name=" + name}, ".");
  return asked.failure.empty() ? asked.output : name;
}

/// One object in which only the C interface is global, so that several models link together.
void build_archive(const std::vector<CompileJob>& jobs, const DeviceProfile& profile,
                   const std::string& name, const fs::path& source) {
  const std::string object = "whole_model.o";
  const std::vector<std::string> flags{std::string(data_source), "-r", "-nostdlib",
                                       "-Wl,--force-group-allocation"};
  run_command(link_job(object, jobs, profile, flags).command, source);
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

void build_library(Emitted emitted, const DeviceProfile& profile, const std::string& name,
                   const fs::path& folder, const LibraryOptions& options) {
  const bool is_external =
      choose_storage(options.weights, emitted.memory.weight_bytes) == WeightStorage::external;
  SourceTree& tree = emitted.tree;
  const std::string loader =
      is_external ? "runtime/weights/external.cpp" : "runtime/weights/embedded.cpp";
  add_host_jobs(tree, {loader}, profile);
  const fs::path source = folder / "src";
  std::vector<LinkJob> products{library_job(tree, profile, library_file(name))};
  if (profile.backend == DeviceProfile::Backend::cpu) products.push_back(runner_job(tree, profile));

  write_sources(tree, source);
  write_file(folder / (name + ".h"), c_header(name, emitted.plan));
  write_file(source / data_source, data_assembly(tree.blobs));
  write_file(source / "Makefile", makefile(tree, products, profile.toolchain));
  if (is_external) {
    write_file(source / weights_file,
               write_external_weights(emitted, folder / external_weights_file(name)));
  } else {
    write_weights(emitted, source / weights_file);
  }
  emitted.plan = {};
  malloc_trim(0);

  // Where ingot can load the library itself, the runner is left to `make`.
  if (profile.emulator.empty()) products.resize(1);
  tree.jobs.clear();
  for (const LinkJob& product : products)
    tree.jobs.insert(tree.jobs.end(), product.jobs.begin(), product.jobs.end());
  run_jobs(tree, source, BuildCache());
  for (const LinkJob& product : products) run_command(product.command, source);
  if (options.also_static) build_archive(products.front().jobs, profile, name, source);

  fs::remove(source / weights_file);
  for (const LinkJob& product : products)
    move_in_pages(source / product.output, folder / product.output);
  for (const CompileJob& job : tree.jobs) fs::remove(source / job.output);
}

}  // namespace ingot
