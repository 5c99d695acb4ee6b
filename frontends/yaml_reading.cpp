#include "frontends/yaml_reading.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <sstream>
#include <utility>

#include "frontends/file_kind.h"
#include "graph/error.h"

namespace ingot {
namespace {

constexpr int max_depth = 32;
/// The parser takes up to 200 times the text's size in memory.
constexpr uintmax_t max_mebibytes = 4;
/// How many nodes aliases may add to those that are written out.
constexpr size_t max_aliased_nodes = 100'000;

class ErrorAtLine : public Error {
 public:
  ErrorAtLine(int line, std::string_view message)
      : Error(fmt::format("line {}: {}", line, message)), line(line), message(message) {}

  int line;
  std::string message;
};

/// Visits the document with its aliases expanded, which must take at most `budget` nodes.
void check_structure(const YAML::Node& node, int depth, size_t& budget) {
  if (depth > max_depth) fail_at(node, fmt::format("nested more than {} levels deep", max_depth));
  if (budget-- == 0) fail_at(node, "aliases expand to too many nodes");
  std::set<std::string> keys;
  for (const auto& child : node) {
    if (node.IsSequence()) {
      check_structure(child, depth + 1, budget);
      continue;
    }
    if (!child.first.IsScalar()) fail_at(child.first, "a key must be a text; put it in quotes");
    if (!keys.insert(child.first.Scalar()).second)
      fail_at(child.first, fmt::format("key {} appears twice", in_quotes(child.first.Scalar())));
    check_structure(child.second, depth + 1, budget);
  }
}

/// The parser reads on to the closing bracket before it checks the depth. Brackets in quotes and
/// comments count here too, hence the wide margin.
void refuse_runaway_brackets(std::string_view text) {
  int line = 1, depth = 0;
  for (const char c : text) {
    if (c == '\n') ++line;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if ((c == '[' || c == '{') && ++depth > 1000 * max_depth)
      fail("line {}: nested more than {} levels deep", line, max_depth);
  }
}

/// At a stray comma, yaml-cpp finds one empty document after another, for ever.
class StallDetector : public YAML::EventHandler {
 public:
  static void check(const std::string& source) {
    std::istringstream stream(source);
    YAML::Parser parser(stream);
    for (StallDetector detector; parser.HandleNextDocument(detector);) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark,
                                  "a stray character, such as a comma, stands outside any list");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

[[noreturn]] void fail_expecting(const YAML::Node& node, std::string_view wanted) {
  constexpr size_t most_shown = 60;
  std::string found = "nothing";
  if (node.IsDefined() && node.IsMap()) found = "a map";
  if (node.IsDefined() && node.IsSequence()) found = "a list";
  if (node.IsDefined() && node.IsScalar()) found = in_quotes(node.Scalar().substr(0, most_shown));
  fail_at(node, fmt::format("expected {}, but found {}", wanted, found));
}

template <class T>
std::optional<T> parse_number(const YAML::Node& node) {
  if (!node.IsDefined() || !node.IsScalar()) return std::nullopt;
  std::string text = lower_case(node.Scalar());
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  if (text == ".inf" || text == "-.inf" || text == ".nan") std::erase(text, '.');
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// Names the first of the slips that come with pasted text, which the parser reports obscurely.
std::string likely_cause(const std::string& text) {
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    line = line.substr(0, line.find('#'));
    if (line.starts_with("```"))
      return fmt::format("; remove the Markdown fence on line {}", number);
    if (line.find('\t') < line.find_first_not_of(" \t"))
      return fmt::format("; line {} is indented with a tab, but YAML needs spaces", number);
    if (line.find("\xc2\xa0") != std::string::npos)
      return fmt::format("; line {} has a no-break space (U+00A0) in place of a space", number);
  }
  return {};
}

}  // namespace

std::string read_yaml_text(const fs::path& path) {
  if (std::error_code no_size; fs::file_size(path, no_size) > max_mebibytes << 20 && !no_size)
    fail("a YAML file has at most {} MiB; keep weights in .npy or .safetensors files",
         max_mebibytes);
  std::string text = read_file(path);
  refuse_mistaken_file(text);
  return text;
}

YAML::Node parse_yaml(std::string_view text) {
  refuse_runaway_brackets(text);
  std::string source(text);
  // yaml-cpp does not take a carriage return alone for the end of a line.
  if (source.find('\n') == std::string::npos) std::ranges::replace(source, '\r', '\n');
  std::vector<YAML::Node> documents;
  try {
    StallDetector::check(source);
    documents = YAML::LoadAll(source);
  } catch (const YAML::DeepRecursion& error) {
    fail("line {}: nested more than {} levels deep", error.mark.line + 1, max_depth);
  } catch (const YAML::Exception& error) {
    fail("line {}: not valid YAML: {}{}", error.mark.line + 1, printable(error.msg),
         likely_cause(source));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) fail("the file is empty");
  if (documents.size() > 1) fail_at(documents[1], "a second document starts; only one is allowed");
  size_t budget = text.size() + max_aliased_nodes;
  check_structure(documents[0], 0, budget);
  return documents[0];
}

void fail_at(const YAML::Node& node, std::string_view message) {
  // yaml-cpp places a missing value where the next thing starts, which may be lines later.
  if (!node.IsDefined() || node.IsNull() || node.Mark().is_null()) fail("{}", message);
  throw ErrorAtLine(node.Mark().line + 1, message);
}

void in_yaml_context(const YAML::Node& node, std::string_view place,
                     const std::function<void()>& action) {
  try {
    action();
  } catch (const ErrorAtLine& error) {
    throw ErrorAtLine(error.line, fmt::format("{}: {}", place, error.message));
  } catch (const Error& error) {
    // A callee may have named the place already.
    const std::string_view message = error.what();
    fail_at(node, message.starts_with(place) ? std::string(message)
                                             : fmt::format("{}: {}", place, message));
  }
}

void check_keys(const YAML::Node& map, const std::vector<std::string_view>& known) {
  for (const YamlEntry& entry : as_entries(map)) {
    const std::string key = as_text(entry.key);
    if (std::ranges::count(known, key) == 0) {
      std::string help = did_you_mean(key, known);
      if (help.empty()) help = fmt::format("; the keys here are {}", fmt::join(known, ", "));
      fail_at(entry.key, fmt::format("unknown key {}{}", in_quotes(key), help));
    }
  }
}

std::optional<YAML::Node> find_key(const YAML::Node& map, std::string_view key) {
  for (const YamlEntry& entry : as_entries(map)) {
    if (as_text(entry.key) != key) continue;
    if (entry.value.IsNull()) fail_at(entry.key, fmt::format("'{}' has no value", key));
    return entry.value;
  }
  return std::nullopt;
}

YAML::Node required(const YAML::Node& map, std::string_view key) {
  if (const std::optional<YAML::Node> value = find_key(map, key)) return *value;
  fail_at(map, fmt::format("key '{}' is missing", key));
}

std::vector<YamlEntry> as_entries(const YAML::Node& node) {
  if (!node.IsDefined() || node.IsNull()) return {};
  if (!node.IsMap()) fail_expecting(node, "a map of 'key: value'");
  std::vector<YamlEntry> entries;
  for (const auto& entry : node) entries.push_back({entry.first, entry.second});
  return entries;
}

std::vector<YAML::Node> as_list(const YAML::Node& node) {
  if (!node.IsDefined() || !node.IsSequence()) fail_expecting(node, "a list");
  return {node.begin(), node.end()};
}

std::vector<YAML::Node> as_one_or_more(const YAML::Node& node) {
  return node.IsDefined() && node.IsScalar() ? std::vector{node} : as_list(node);
}

std::string as_text(const YAML::Node& node) {
  if (!node.IsDefined() || !node.IsScalar()) fail_expecting(node, "a text");
  return node.Scalar();
}

int64_t as_integer(const YAML::Node& node) {
  if (const auto value = parse_number<int64_t>(node)) return *value;
  constexpr double exact_limit = 0x1p53;
  if (const auto real = parse_number<double>(node);
      real && std::abs(*real) < exact_limit && std::trunc(*real) == *real)
    return static_cast<int64_t>(*real);
  fail_expecting(node, "a whole number of at most 64 bits");
}

double as_number(const YAML::Node& node) {
  if (const auto value = parse_number<double>(node)) return *value;
  fail_expecting(node, "a number");
}

bool as_flag(const YAML::Node& node) {
  const std::string text = node.IsDefined() && node.IsScalar() ? lower_case(node.Scalar()) : "";
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  fail_expecting(node, "true or false");
}

bool holds_integer(const YAML::Node& node) { return parse_number<int64_t>(node).has_value(); }
bool holds_number(const YAML::Node& node) { return parse_number<double>(node).has_value(); }

}  // namespace ingot
