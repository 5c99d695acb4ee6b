// Printing and parsing of dimensions.
#include <cctype>
#include <charconv>
#include <ranges>

#include "graph/dim_parts.h"
#include "graph/dim_terms.h"
#include "graph/error.h"

namespace ingot {
namespace {

using Kind = Dim::Atom::Kind;

class DimParser {
 public:
  DimParser(std::string_view text, const std::function<Dim(const std::string&)>& find_symbol)
      : text_(text), rest_(text), find_symbol_(find_symbol) {}

  Dim parse() {
    Dim result = sum();
    skip_spaces();
    if (!rest_.empty()) refuse("an operator");
    return result;
  }

 private:
  static constexpr int max_depth = 1024;

  Dim sum() {
    Dim constant;
    std::vector<Dim::Term> terms;
    for (int sign = 1; sign != 0;) {
      const Dim next = product() * sign;
      constant += next.constant_term();
      terms.insert(terms.end(), next.terms().begin(), next.terms().end());
      sign = accept('-') ? -1 : static_cast<int>(accept('+'));
    }
    return {constant.value(), std::move(terms)};
  }

  Dim product() {
    Dim result = factor();
    while (true) {
      if (accept('*'))
        result *= factor();
      else if (accept('/'))
        result = floor_div(result, factor());
      else
        return result;
    }
  }

  Dim factor() {
    if (++depth_ > max_depth) refuse("a shorter formula");
    Dim result = nested_factor();
    --depth_;
    return result;
  }

  Dim nested_factor() {
    if (accept('-')) return -factor();
    if (accept('(')) return sum_until(')');
    if (accept('`')) return find_symbol_(quoted_name());
    size_t length = 0;
    while (length < rest_.size() &&
           (std::isalnum(static_cast<unsigned char>(rest_[length])) != 0 || rest_[length] == '_'))
      ++length;
    const std::string word(rest_.substr(0, length));
    if (is_identifier(word)) {
      rest_.remove_prefix(length);
      return accept('(') ? call(word) : find_symbol_(word);
    }
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + length, number);
    if (error != std::errc() || end != word.data() + length) refuse("a whole number or a name");
    rest_.remove_prefix(length);
    return number;
  }

  Dim call(const std::string& function) {
    const Dim left = sum_until(',');
    const Dim right = sum_until(')');
    if (function == function_name(Kind::floor_div)) return floor_div(left, right);
    if (function == function_name(Kind::min)) return min(left, right);
    if (function == function_name(Kind::max)) return max(left, right);
    if (function == function_name(Kind::broadcast)) return broadcast_dim(left, right);
    fail("dimension {}: there is no function '{}'", in_quotes(text_), function);
  }

  /// A doubled backquote stands for one.
  std::string quoted_name() {
    std::string name;
    while (true) {
      const size_t end = rest_.find('`');
      if (end == std::string_view::npos) refuse("a closing '`'");
      name += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('`')) return name;
      name += '`';
      rest_.remove_prefix(1);
    }
  }

  Dim sum_until(char end) {
    Dim result = sum();
    if (!accept(end)) refuse(fmt::format("'{}'", end));
    return result;
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  bool accept(char c) {
    skip_spaces();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("dimension {}: expected {} at character {}", in_quotes(text_), wanted,
         text_.size() - rest_.size() + 1);
  }

  std::string_view text_, rest_;
  const std::function<Dim(const std::string&)>& find_symbol_;
  int depth_ = 0;
};

std::string backquoted(const std::string& name) {
  if (is_identifier(name)) return name;
  std::string text = "`";
  for (const char c : name) text.append(c == '`' ? 2 : 1, c);
  return text + '`';
}

std::string call_text(Kind kind, const std::string& left, const std::string& right) {
  return fmt::format("{}({}, {})", function_name(kind), left, right);
}

}  // namespace

std::string_view function_name(Kind kind) {
  switch (kind) {
    case Kind::floor_div: return "floor_div";
    case Kind::min: return "min";
    case Kind::max: return "max";
    case Kind::broadcast: return "broadcast_dim";
    case Kind::symbol: break;
  }
  bug("a symbol is no function");
}

std::string polynomial_text(const Dim& dim,
                            const std::function<std::string(const Dim::Atom&)>& spell) {
  if (dim.is_static()) return std::to_string(dim.value());
  std::string text;
  const auto append = [&](int64_t coefficient, std::vector<std::string> factors) {
    const std::string size = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (size != "1" || factors.empty()) factors.insert(factors.begin(), size);
    if (!text.empty())
      text += coefficient < 0 ? " - " : " + ";
    else if (coefficient < 0)
      text += '-';
    text += fmt::format("{}", fmt::join(factors, "*"));
  };
  for (const Dim::Term& term : std::views::reverse(dim.terms())) {
    std::vector<std::string> factors;
    factors.reserve(term.factors.size());
    for (const auto& atom : term.factors) factors.push_back(spell(*atom));
    append(term.coefficient, factors);
  }
  if (dim.constant_term() != 0) append(dim.constant_term(), {});
  return text;
}

std::string to_string(const Dim& dim, const std::function<std::string(const std::string&)>& spell) {
  return polynomial_text(dim, [&](const Dim::Atom& atom) {
    if (atom.kind == Kind::symbol || atom.is_part) return spell(atom.key);
    return call_text(atom.kind, to_string(atom.left, spell), to_string(atom.right, spell));
  });
}

std::string to_string(const Dim& dim) {
  return polynomial_text(dim, [](const Dim::Atom& atom) {
    if (atom.kind == Kind::symbol || atom.is_part) return backquoted(atom.key);
    return fmt::format("{}({})", function_name(atom.kind), atom.key);
  });
}

std::optional<std::string> written_out(const Dim& dim) {
  constexpr size_t longest = 4096;
  size_t length = 0;  // So far, and at least.
  const std::function<std::string(const Dim::Atom&)> spell = [&](const Dim::Atom& atom) {
    if (length > longest) return std::string();
    length += atom.kind == Kind::symbol ? atom.key.size() : function_name(atom.kind).size();
    if (atom.kind == Kind::symbol) return backquoted(atom.key);
    return call_text(atom.kind, polynomial_text(atom.left, spell),
                     polynomial_text(atom.right, spell));
  };
  std::string text = polynomial_text(dim, spell);
  if (length > longest || text.size() > longest) return std::nullopt;
  return text;
}

void DimParts::add(const Dim& dim) {
  visit_atoms(dim, names_, [&](const Dim::Atom& atom) {
    if (atom.is_part) list_.push_back({atom.key, function_name(atom.kind), atom.left, atom.right});
  });
}

Dim parse_dim(std::string_view text, const std::function<Dim(const std::string&)>& find_symbol) {
  return DimParser(text, find_symbol).parse();
}

}  // namespace ingot
