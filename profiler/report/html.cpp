#include "graph/embedded_files.h"
#include "profiler/report/formats.h"

namespace ingot::profiling {
namespace {

std::string_view page_file(std::string_view name) {
  return embedded_files().at(fmt::format("profiler/report/page/{}", name));
}

/// A `<` could end the script element. JSON has it only inside strings, where it can be escaped.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  for (const char c : json) {
    if (c == '<')
      safe += "\\u003c";
    else
      safe += c;
  }
  return safe;
}

}  // namespace

/// In the template, `{{NAME}}` stands for the file of that name, or for the report.
std::string report_html(std::string_view json) {
  std::string page;
  std::string_view rest = page_file("report.html");
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    page += rest.substr(0, open);
    page += name == "report" ? safe_in_script(json) : std::string(page_file(name));
    rest.remove_prefix(close + 2);
  }
  return page.append(rest);
}

}  // namespace ingot::profiling
