#include "backends/source/makefile.h"

#include <span>

#include "backends/source/data_sections.h"
#include "graph/format.h"

namespace ingot {
namespace {

std::string make_text(std::span<const std::string> words) {
  std::string text;
  for (const char c : shell_text({words.begin(), words.end()})) text.append(c == '$' ? 2 : 1, c);
  return text;
}

}  // namespace

std::string makefile(const SourceTree& tree, const std::vector<LinkJob>& products,
                     const DeviceProfile::Toolchain& toolchain) {
  const auto recipe = [&](std::span<const std::string> command) {
    return fmt::format("$({}) {}", command.front() == toolchain.compiler ? "CXX" : "KERNEL_CXX",
                       make_text(command.subspan(1)));
  };
  std::string compilers = fmt::format("CXX = {}\n", make_text({&toolchain.compiler, 1}));
  if (toolchain.kernel_compiler != toolchain.compiler)
    compilers += fmt::format("KERNEL_CXX = {}\n", make_text({&toolchain.kernel_compiler, 1}));

  std::vector<std::string> outputs;
  std::set<std::string> with_rules;
  std::string links, compiles;
  for (const LinkJob& product : products) {
    std::vector<std::string> inputs, command = product.command;
    if (product.lacks_weights) {
      inputs = {std::string(whole_data), std::string(weights_file)};
      std::ranges::replace(command, data_but_weights, std::string(whole_data));
    }
    for (const CompileJob& job : product.jobs) {
      inputs.push_back(job.output);
      if (!with_rules.insert(job.output).second) continue;
      compiles += fmt::format("\n{}: {}\n\t{}\n", job.output,
                              fmt::join(tree.dependencies(job.source), " "), recipe(job.command));
    }
    outputs.push_back(product.output);
    links +=
        fmt::format("\n{}: {}\n\t{}\n", product.output, fmt::join(inputs, " "), recipe(command));
  }
  return fmt::format(R"(# `make` builds {0} in this folder, without ingot. Emitted by ingot.
# Where a compiler has another name, say so, as in `make CXX=g++`.
{1}OBJCOPY ?= $(shell $(CXX) -print-prog-name=objcopy)

all: {2}
{3}
# The artifact holds this once, in its library: the weights or, if they are in a file beside it, what
# identifies that file. The section ends in one spare byte.
{4}: ../{5}
	$(OBJCOPY) -O binary --only-section={6} ../{5} $@
	truncate -s -1 $@
{7})",
                     fmt::join(outputs, " and "), compilers, fmt::join(outputs, " "), links,
                     weights_file, outputs.front(), weights_section, compiles);
}

}  // namespace ingot
