#include "backends/source/old_glibc.h"

#include "graph/format.h"

namespace ingot {
namespace {

struct StandIn {
  std::string_view name;
  int number;
  std::vector<std::string_view> functions;
};

/// A stand-in for libm would hide the rest of it, so its renewed functions go with the threads.
const std::vector<StandIn> stand_ins{
    {"libpthread",
     0,
     {"pthread_create", "pthread_join", "pthread_sigmask", "pthread_getaffinity_np",
      "pthread_setaffinity_np", "exp", "exp2", "log", "pow", "fmod", "fmodf", "sqrtf"}},
    {"libdl", 2, {"dladdr", "dlerror", "dlopen", "dlsym"}},
};

}  // namespace

std::vector<std::string> add_glibc_stand_ins(SourceTree& tree, const DeviceProfile& profile) {
  std::vector<std::string> outputs;
  for (const auto& [name, number, functions] : stand_ins) {
    std::string text = "/* Only linked against, and never loaded. Emitted by ingot. */\n  .text\n";
    for (const std::string_view function : functions)
      text += fmt::format("  .globl {0}\n  .type {0}, %function\n{0}:\n  .long 0\n", function);
    const std::string source = fmt::format("stand_in_{}.s", name),
                      output = outputs.emplace_back(fmt::format("stand_in_{}.so", name));
    tree.files[source] = text + "  .section .note.GNU-stack, \"\", %progbits\n";
    tree.jobs.push_back(
        {source, output,
         profile.toolchain.command({"-shared", "-nostdlib",
                                    fmt::format("-Wl,-soname,{}.so.{}", name, number), source, "-o",
                                    output})});
  }
  return outputs;
}

}  // namespace ingot
