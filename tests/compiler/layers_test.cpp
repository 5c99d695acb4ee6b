#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "graph/files.h"

namespace ingot {
namespace {

/// Calls `check(file, included)` for each #include below a folder; `included` keeps its `<` or `"`.
template <class Check>
void for_each_include(const std::string& folder, Check check) {
  int count = 0;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(fs::path(INGOT_SOURCE_DIR) / folder)) {
    std::istringstream lines(entry.is_regular_file() ? read_file(entry.path()) : "");
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("#include ")) continue;
      check(entry.path(), line.substr(line.find(' ') + 1));
      ++count;
    }
  }
  EXPECT_GT(count, 0) << folder;
}

TEST(Layers, AFolderIncludesOnlyThoseAboveIt) {
  const std::vector<std::string> layers{"runtime",  "graph",    "ops",      "frontends",
                                        "passes",   "targets",  "plan",     "backends",
                                        "artifact", "profiler", "compiler", "cli"};
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    for_each_include(*layer, [&](const fs::path& file, const std::string& included) {
      const auto owner = std::ranges::find(layers, included.substr(1, included.find('/') - 1));
      EXPECT_TRUE(owner == layers.end() || owner <= layer) << file << " includes " << included;
    });
  }
}

TEST(Layers, OnlyOneTableIncludesTheBackends) {
  for (const char* folder : {"backends", "artifact", "profiler", "compiler", "cli"}) {
    for_each_include(folder, [](const fs::path& file, const std::string& included) {
      const std::string path = file.lexically_relative(INGOT_SOURCE_DIR);
      for (const char* own : {"backends/cpu/", "backends/cuda/", "backends/triton/"}) {
        if (!included.substr(1).starts_with(own) || path.starts_with(own)) continue;
        EXPECT_THAT(path, testing::AnyOf("backends/table.cpp", "profiler/ceiling_loops.h"))
            << "includes " << included;
      }
    });
  }
}

TEST(Layers, ShippedCodeIncludesOnlyShippedCode) {
  for (const char* folder :
       {"runtime", "backends/kernels", "backends/cpu/kernels", "backends/cuda/kernels"}) {
    for_each_include(folder, [](const fs::path& file, const std::string& included) {
      const bool is_shipped =
          included.starts_with("\"runtime/") || included.find("/kernels/") != std::string::npos;
      const bool is_of_a_library = included.starts_with("<fmt") ||
                                   included.starts_with("<spdlog") ||
                                   included.starts_with("<boost");
      EXPECT_TRUE(included.starts_with('<') ? !is_of_a_library : is_shipped)
          << file << " includes " << included;
    });
  }
}

}  // namespace
}  // namespace ingot
