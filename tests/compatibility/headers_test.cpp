#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace ingot::test {
namespace {

// What is installed tends to be relied on. Add to this list only for a name that is public.
TEST(InstalledHeaders, AreThoseThatThePublicNamesNeed) {
  const TemporaryFolder folder;
  run_command({INGOT_CMAKE, std::string("-DROOT=") + INGOT_SOURCE_DIR,
               "-DOUTPUT=" + (folder.path() / "include").string(), "-P",
               fs::path(INGOT_SOURCE_DIR) / "cmake/CollectHeaders.cmake"},
              folder.path());
  const fs::path root = folder.path() / "include/ingot";
  std::vector<std::string> installed;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_directory()) installed.push_back(entry.path().lexically_relative(root));
  }
  EXPECT_THAT(
      installed,
      testing::UnorderedElementsAre(
          "artifact/model.h", "backends/weight_storage.h", "compiler/compile.h",
          "compiler/replace_weights.h", "compiler/verify.h", "frontends/model.h", "frontends/npy.h",
          "graph/dim.h", "graph/dtype.h", "graph/error.h", "graph/files.h", "graph/format.h",
          "graph/graph.h", "graph/interpreter.h", "graph/printer.h", "graph/scalar_function.h",
          "graph/tensor.h", "graph/type.h", "ingot.h", "ops/builders.h",
          "ops/elementwise_builders.h", "passes/quantization/mode.h", "profiler/tolerance.h",
          "profiler/tuning/options.h", "runtime/element.h"));
}

}  // namespace
}  // namespace ingot::test
