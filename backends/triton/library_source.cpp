#include "backends/triton/library_source.h"

#include <ranges>
#include <vector>

#include "graph/embedded_files.h"
#include "graph/format.h"

namespace ingot::triton {
namespace {

constexpr std::string_view between_definitions = "\n\n\n";

/// What stands at the top level of a file after its first paragraph, which has the imports.
std::vector<std::string> definitions_in(const std::string& file) {
  const std::string_view text = embedded_files().at("backends/triton/kernels/" + file);
  std::vector<std::string> definitions;
  for (const auto part : std::views::split(text.substr(0, text.size() - 1), between_definitions))
    definitions.emplace_back(part.begin(), part.end());
  definitions.erase(definitions.begin());
  return definitions;
}

bool calls(const std::string& source, const std::string& definition) {
  const size_t begin = definition.find("def ") + 4;
  const std::string call = definition.substr(begin, definition.find('(', begin) + 1 - begin);
  for (size_t at = source.find(call); at != std::string::npos; at = source.find(call, at + 1)) {
    if (at == 0 || (source[at - 1] != '.' && !is_identifier(std::string{'_', source[at - 1]})))
      return true;
  }
  return false;
}

}  // namespace

std::string functions_for(const std::string& kernels) {
  // A function calls only those above it.
  const std::vector<std::string> functions = definitions_in("functions.py");
  std::string used;
  for (const std::string& function : std::views::reverse(functions)) {
    if (calls(kernels, function) || calls(used, function))
      used.insert(0, function + std::string(between_definitions));
  }
  return used;
}

std::string launcher_source() {
  return fmt::format("{}{}", fmt::join(definitions_in("launcher.py"), between_definitions),
                     between_definitions);
}

}  // namespace ingot::triton
