#include "profiler/sample_sizes.h"

#include <spdlog/spdlog.h>

#include <regex>

namespace ingot {
namespace {

struct Unknown {
  std::string name;
  Range range;
  int64_t usual;
  /// What its name says it is. That is only a first guess, since exporters' formulas can be wrong.
  std::optional<Dim> formula;
};

/// A name that `--split-dim` took stands for all that it made of it.
Sizes with_split_names(const Manifest& manifest, Sizes given) {
  for (const std::string& split : split_dims_of(manifest)) {
    const auto shared = given.extract(split);
    for (const auto& [name, range] : manifest.dims) {
      if (shared && name.starts_with(split + '@')) given.emplace(name, shared.mapped());
    }
  }
  return given;
}

void check_given_sizes(const Manifest& manifest, const Sizes& given) {
  for (const auto& [name, size] : given) {
    const auto known = manifest.dims.find(name);
    if (known == manifest.dims.end()) {
      std::vector<std::string> names;
      for (const auto& [other, range] : manifest.dims) names.push_back(in_quotes(other));
      fail("the model has no dimension {}; it has {}", in_quotes(name),
           names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
    }
    const Range& range = known->second;
    if (size < range.min || size > range.max)
      fail("{} is {}, but the artifact takes {} to {}", printable(name), size, range.min,
           range.max);
  }
}

/// A name such as `past + seq`, `height//8` or `floor(n/2)`, if all the names in it are dimensions.
std::optional<Dim> formula_in_name(const std::string& name, const DimRanges& dims) {
  constexpr size_t longest = 200;
  if (is_identifier(name) || name.size() > longest) return std::nullopt;
  // An input that only a branch reads has sizes of its own, which that branch ties to the others.
  if (const auto tied = dims.find(name.substr(0, name.find('@')));
      tied != dims.end() && tied->first != name)
    return Dim::symbol(tied->first, tied->second);
  static const std::vector<std::pair<std::regex, std::string>> spellings{
      {std::regex("//"), "/"},
      {std::regex(R"(\bfloor\()"), "("},
      {std::regex(R"(\bMin\()"), "min("},
      {std::regex(R"(\bMax\()"), "max("},
      {std::regex(R"((\w+) ?\*\* ?2\b)"), "($1*$1)"}};
  std::string text = name;
  for (const auto& [theirs, ours] : spellings) text = std::regex_replace(text, theirs, ours);
  try {
    return parse_dim(text, [&](const std::string& other) {
      if (!is_identifier(other) || !dims.contains(other)) fail("it is only a name");
      return Dim::symbol(other, dims.at(other));
    });
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// An exporter that calls a mask `past + 1` means `past + seq`, and its example had one token. Such
/// a mask may only be indexed, which no check sees. So if just one other length is there, it gets
/// the example's size, at which both readings agree; and a size that it is given goes into the sum.
void mend_frozen_lengths(std::vector<Unknown>& unknowns, const std::set<std::string>& lengths,
                         const DimRanges& dims) {
  for (Unknown& sum : unknowns) {
    if (!sum.formula) continue;
    const int64_t frozen = sum.formula->constant_term();
    const std::optional<std::string> base = (*sum.formula - frozen).symbol_name();
    std::set<std::string> others = lengths;
    others.erase(sum.name);
    if (!base || frozen != 1 || others.erase(*base) == 0 || others.size() != 1) continue;
    const std::string& other = *others.begin();
    if (!is_identifier(other)) continue;
    sum.formula = *sum.formula - frozen + Dim::symbol(other, dims.at(other));
    for (Unknown& unknown : unknowns) {
      if (unknown.name == other) unknown.usual = frozen;
    }
  }
}

/// In the order of the inputs, but those with a formula last.
std::vector<Unknown> list_unknowns(const Manifest& manifest, const Sizes& given) {
  std::vector<Unknown> unknowns;
  std::set<std::string> seen, lengths;
  for (const Manifest::Input& input : manifest.inputs) {
    for (int axis = 0; const Dim& dim : input.port.type.shape) {
      // A leading axis is usually the batch, and a later one a length.
      const int64_t usual = axis++ == 0 ? 1 : 16;
      const std::optional<std::string> name = dim.symbol_name();
      if (name && axis > 1) lengths.insert(*name);
      if (name && !given.contains(*name) && seen.insert(*name).second)
        unknowns.push_back({*name, dim.range(), usual, formula_in_name(*name, manifest.dims)});
    }
  }
  mend_frozen_lengths(unknowns, lengths, manifest.dims);
  std::ranges::stable_partition(unknowns, [](const Unknown& x) { return !x.formula; });
  return unknowns;
}

/// What the names ask for beyond a first guess: a given size follows its formula, and no formula
/// gives an empty axis.
std::vector<ShapeCheck> wishes_of_names(const Manifest& manifest, const Sizes& given) {
  std::vector<ShapeCheck> wishes;
  for (const auto& [name, range] : manifest.dims) {
    const std::optional<Dim> formula = formula_in_name(name, manifest.dims);
    if (!formula || formula->is_static()) continue;
    if (given.contains(name) || range.min == range.max) {
      wishes.push_back({{equals(*formula, given.contains(name) ? given.at(name) : range.min)}, ""});
    } else {
      wishes.push_back({{at_most(std::max<int64_t>(range.min, 1), *formula)}, ""});
      wishes.push_back({{at_most(*formula, range.max)}, ""});
    }
  }
  return wishes;
}

std::optional<int64_t> value_if_any(const Dim& dim, const Sizes& sizes) try {
  return dim.evaluate(sizes);
} catch (const Error&) {
  return std::nullopt;
}

int64_t first_guess(const Unknown& unknown, const Sizes& sizes) {
  const int64_t stated = unknown.formula ? value_if_any(*unknown.formula, sizes).value_or(-1) : -1;
  return std::clamp(stated < 0 ? unknown.usual : stated, unknown.range.min, unknown.range.max);
}

/// Gives the unknowns sizes one by one. From one that has none, it jumps back to the last that
/// shares a failed check with it.
class SizeSearch {
 public:
  SizeSearch(const std::vector<Unknown>& unknowns, const std::vector<ShapeCheck>& checks,
             Sizes given)
      : unknowns_(unknowns), decided_(unknowns.size()), sizes_(std::move(given)) {
    std::map<std::string, size_t> positions;
    for (size_t i = 0; i < unknowns.size(); ++i) positions[unknowns[i].name] = i;
    for (const ShapeCheck& check : checks) {
      Positions involved;
      for (const Comparison& comparison : check.any_of) {
        for (const Dim& side : {comparison.left, comparison.right}) {
          for (const std::string& name : side.symbols()) {
            if (positions.contains(name)) involved.insert(positions.at(name));
          }
        }
      }
      if (!involved.empty()) decided_[*involved.rbegin()].push_back({&check, involved});
    }
  }

  /// Near sizes first, since a wide search of one unknown keeps the others waiting.
  std::optional<Sizes> run() {
    for (const int64_t reach : {16, 64, 512, 8192}) {
      reach_ = reach;
      trials_left_ = 300'000;
      if (Positions culprits; assign(0, culprits)) return sizes_;
    }
    return std::nullopt;
  }

 private:
  using Positions = std::set<size_t>;
  struct Condition {
    const ShapeCheck* check;
    Positions involved;
  };

  /// The first guess, what would close the gap in each comparison, then larger and smaller sizes.
  std::vector<int64_t> candidates(size_t position) {
    const Unknown& unknown = unknowns_[position];
    const int64_t guess = sizes_[unknown.name] = first_guess(unknown, sizes_);
    std::vector<int64_t> list;
    for (const Condition& condition : decided_[position]) {
      if (holds(*condition.check)) continue;
      for (const Comparison& c : condition.check->any_of) {
        const int64_t gap = value_if_any(c.left - c.right, sizes_).value_or(0) % max_size;
        list.insert(list.end(), {guess + std::abs(gap), guess - std::abs(gap)});
      }
    }
    // A size of 1 passes any check of a broadcast, but is seldom what the model means.
    std::ranges::stable_partition(list, [](int64_t size) { return size != 1; });
    list.insert(list.begin(), guess);
    for (int64_t step = 1; step <= reach_; ++step) list.push_back(guess + step);
    for (int64_t step = 1; step <= std::min(reach_, guess); ++step) list.push_back(guess - step);
    std::erase_if(list, [&](int64_t size) {
      return size != guess &&
             (size < std::max<int64_t>(unknown.range.min, 1) || size > unknown.range.max);
    });
    return list;
  }

  bool holds(const ShapeCheck& check) const try {
    return check.holds(sizes_);
  } catch (const Error&) {
    return false;  // It overflows.
  }

  /// On failure, adds the earlier unknowns that are to blame to `culprits`.
  bool assign(size_t position, Positions& culprits) {
    if (position == unknowns_.size()) return true;
    Positions blamed;
    for (const int64_t size : candidates(position)) {
      if (--trials_left_ < 0) return false;
      sizes_[unknowns_[position].name] = size;
      const auto failed = std::ranges::find_if(
          decided_[position], [&](const Condition& condition) { return !holds(*condition.check); });
      Positions later;
      if (failed != decided_[position].end()) {
        later = failed->involved;
      } else if (assign(position + 1, later)) {
        return true;
      } else if (!later.contains(position)) {
        blamed = later;
        break;
      }
      blamed.merge(later);
    }
    blamed.erase(position);
    culprits.merge(blamed);
    return false;
  }

  const std::vector<Unknown>& unknowns_;
  std::vector<std::vector<Condition>> decided_;  ///< By the last unknown that they involve.
  Sizes sizes_;
  int64_t reach_ = 0, trials_left_ = 0;
};

}  // namespace

std::optional<Sizes> valid_sizes_near(const Sizes& wanted, const std::vector<Symbol>& symbols,
                                      const std::vector<ShapeCheck>& checks) {
  std::vector<Unknown> unknowns;
  unknowns.reserve(symbols.size());
  for (const auto& [name, identifier, range] : symbols)
    unknowns.push_back({name, range, wanted.at(name), std::nullopt});
  // Formulas come last, to be solved for.
  std::ranges::stable_partition(unknowns, [](const Unknown& x) { return is_identifier(x.name); });
  return SizeSearch(unknowns, checks, {}).run();
}

Sizes complete_sizes(const Manifest& manifest, Sizes given) {
  given = with_split_names(manifest, given);
  check_given_sizes(manifest, given);
  const std::vector<Unknown> unknowns = list_unknowns(manifest, given);
  std::vector<ShapeCheck> wishes = wishes_of_names(manifest, given);
  std::optional<Sizes> found;
  if (!wishes.empty()) {
    wishes.insert(wishes.end(), manifest.checks.begin(), manifest.checks.end());
    found = SizeSearch(unknowns, wishes, given).run();
  }
  if (!found) found = SizeSearch(unknowns, manifest.checks, given).run();
  // Without a solution, the run names the check that the first guesses fail.
  Sizes sizes = found.value_or(given);
  for (const Unknown& unknown : unknowns) {
    sizes.emplace(unknown.name, first_guess(unknown, sizes));
    spdlog::info("using {}={}; --dim sets it", printable(unknown.name), sizes.at(unknown.name));
  }
  return sizes;
}

}  // namespace ingot
