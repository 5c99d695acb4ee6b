#include "backends/source/source_tree.h"

#include "graph/embedded_files.h"
#include "graph/error.h"

namespace ingot {
namespace {

std::vector<std::string> quoted_includes(const std::string& text) {
  constexpr std::string_view directive = "\n#include \"";
  const std::string lines = '\n' + text;
  std::vector<std::string> paths;
  for (size_t at = lines.find(directive); at != std::string::npos; at = lines.find(directive, at)) {
    at += directive.size();
    paths.push_back(lines.substr(at, lines.find('"', at) - at));
  }
  return paths;
}

}  // namespace

void SourceTree::add(const std::string& path, std::string text) {
  for (const std::string& included : quoted_includes(files[path] = std::move(text)))
    add_embedded(included);
}

void SourceTree::add_embedded(const std::string& path) {
  if (files.contains(path)) return;
  const auto found = embedded_files().find(path);
  if (found == embedded_files().end()) bug(fmt::format("{} is neither emitted nor embedded", path));
  add(path, std::string(found->second));
}

std::set<std::string> SourceTree::dependencies(const std::string& path) const {
  std::set<std::string> found{path};
  for (std::vector<std::string> pending{path}; !pending.empty();) {
    const std::vector<std::string> included = quoted_includes(files.at(pending.back()));
    pending.pop_back();
    for (const std::string& next : included) {
      if (found.insert(next).second) pending.push_back(next);
    }
  }
  return found;
}

}  // namespace ingot
