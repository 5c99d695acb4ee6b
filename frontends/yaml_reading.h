// Strict reading of YAML, with errors that give the line.
#pragma once

#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/spelling.h"
#include "graph/files.h"

namespace ingot {

/// The text of a file. Refuses one that is too large to parse, or is plainly something else.
std::string read_yaml_text(const fs::path& path);

/// Reads one document. Refuses repeated keys, keys that are no text, deep nesting, and aliases
/// that blow the document up.
YAML::Node parse_yaml(std::string_view text);

/// Throws "line N: message".
[[noreturn]] void fail_at(const YAML::Node& node, std::string_view message);

/// Runs `action`. An Error becomes "line N: place: ...", with the line of `node` unless it has one.
void in_yaml_context(const YAML::Node& node, std::string_view place,
                     const std::function<void()>& action);

/// The node must be a map, and have no key but the known ones.
void check_keys(const YAML::Node& map, const std::vector<std::string_view>& known);
/// These two refuse a key with nothing after it.
std::optional<YAML::Node> find_key(const YAML::Node& map, std::string_view key);
YAML::Node required(const YAML::Node& map, std::string_view key);

struct YamlEntry {
  YAML::Node key, value;
};

/// A map's entries in the order of the file. A key with nothing after it counts as an empty map.
std::vector<YamlEntry> as_entries(const YAML::Node& node);
std::vector<YAML::Node> as_list(const YAML::Node& node);
/// A list, or one item without the brackets.
std::vector<YAML::Node> as_one_or_more(const YAML::Node& node);

// Quotes make no difference to these: "3" is a number, and 3 is a text.
std::string as_text(const YAML::Node& node);
/// Decimal, whatever zeros lead. A whole float such as 3.0 will do.
int64_t as_integer(const YAML::Node& node);
/// Also `inf` and `nan`, with or without YAML's dot.
double as_number(const YAML::Node& node);
bool as_flag(const YAML::Node& node);

/// Whether the node is written as an integer, or as any number.
bool holds_integer(const YAML::Node& node);
bool holds_number(const YAML::Node& node);

}  // namespace ingot
