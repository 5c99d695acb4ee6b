#include "backends/source/cpp_text.h"

#include <cmath>

#include "runtime/element_types.h"

namespace ingot {
namespace {

bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

}  // namespace

std::string cpp_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_safe = is_plain_ascii(c) && c != '"' && c != '\\' && c != '?';
    literal += is_safe ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string cpp_comment(std::string_view text) {
  constexpr size_t longest = 160;
  std::string comment;
  for (const char c : text.substr(0, longest)) {
    // A backslash, or the trigraph for one, would continue the comment on the next line.
    const bool pairs_up =
        (c == '/' && comment.ends_with('*')) || (c == '*' && comment.ends_with('/'));
    comment += is_plain_ascii(c) && c != '\\' && c != '?' && !pairs_up ? c : '_';
  }
  return text.size() > longest ? comment + "..." : comment;
}

std::string_view cpp_type(DType dtype) { return traits(dtype).storage; }

std::string cpp_number(const Number& number, DType dtype) {
  if (const auto* whole = std::get_if<int64_t>(&number)) {
    if (dtype == DType::boolean) return *whole != 0 ? "true" : "false";
    return *whole == INT64_MIN ? "int64_t{INT64_MIN}"
                               : fmt::format("{}{{{}}}", cpp_type(computed_type(dtype)), *whole);
  }
  if (const double wide = std::get<double>(number); dtype == DType::f64) {
    return std::isfinite(wide) ? fmt::format("{:a}", wide)
                               : fmt::format("double({})", cpp_number(number, DType::f32));
  }
  const auto real = static_cast<float>(std::get<double>(number));
  if (std::isnan(real)) return "__builtin_nanf(\"\")";
  if (std::isinf(real)) return real < 0 ? "-__builtin_huge_valf()" : "__builtin_huge_valf()";
  const std::string digits = fmt::format("{}", real);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string cpp_dim(const Dim& dim, const Plan& plan) {
  return to_string(dim, [&](const std::string& name) {
    const auto symbol = std::ranges::find(plan.symbols, name, &Symbol::name);
    if (symbol != plan.symbols.end()) return symbol->identifier;
    if (name.starts_with('#')) return part_identifier(name);
    fail("dimension {} is used, but is the size of no input", in_quotes(name));
  });
}

std::string part_identifier(const std::string& name) { return "part_" + name.substr(1); }

}  // namespace ingot
