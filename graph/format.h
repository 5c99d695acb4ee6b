// Text helpers shared by every layer.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// Base of the fmt formatter of any type that has a `to_string`.
struct FormatByToString : fmt::formatter<std::string_view> {
  /// Inside a list, fmt would otherwise put each element in quotes, as it does with strings.
  constexpr void set_debug_format(bool /*on*/ = true) {}

  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    const std::string text = to_string(value);
    return fmt::formatter<std::string_view>(*this).format(text, context);
  }
};

/// Text from a model on one line: control characters become `\xNN`.
std::string printable(std::string_view text);

/// `printable`, in single quotes.
std::string in_quotes(std::string_view text);

std::string lower_case(std::string_view text);

/// Whether the text matches `[A-Za-z_][A-Za-z0-9_]*`.
bool is_identifier(std::string_view text);

/// The command as a shell would need it.
std::string shell_text(const std::vector<std::string>& command);

}  // namespace ingot
