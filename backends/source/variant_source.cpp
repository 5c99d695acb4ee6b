#include "backends/source/variant_source.h"

#include "backends/source/cpp_text.h"

namespace ingot {
namespace {

std::string place_source(rt::Move::Place place) {
  return fmt::format("{{{}, {}}}", place.is_stored, place.offset);
}

std::string arrangement_source(const Arrangement& arrangement) {
  constexpr std::array kinds{"copy", "pack", "unpack", "translate", "combine"};
  std::string moves;
  for (const Arrangement::Move& move : arrangement.moves) {
    std::vector<std::string> axes;
    axes.reserve(move.axes.size());
    for (const auto& [count, to, from, factor] : move.axes)
      axes.push_back(fmt::format("{{{}, {}, {}, {}}}", count, to, from, factor));
    moves += fmt::format("\n         {{Move::{}, {}, {}, {}, {{{}}}, {}}},", kinds.at(move.kind),
                         move.to, place_source(move.from), move.size, fmt::join(axes, ", "),
                         place_source(move.factors));
  }
  return fmt::format("{{{}, {}, {{{}}}}}", arrangement.bytes, arrangement.scratch_bytes, moves);
}

}  // namespace

VariantNames::VariantNames(const DeviceProfile& profile, bool is_first)
    : own_(is_first ? "" : profile.variant) {
  std::ranges::replace(own_, '-', '_');
}

std::string VariantNames::preamble() const {
  return own_.empty() ? "" : fmt::format("#define ingot {}\n", name_space());
}

std::string variants_source(const std::vector<WrittenVariant>& variants,
                            const std::vector<Arrangement>& arrangements,
                            const std::string& processor_header) {
  std::string declarations, rows;
  auto arrangement = arrangements.begin();
  for (const WrittenVariant& variant : variants) {
    const DeviceProfile& profile = variant.profile;
    const std::string name = cpp_string(profile.variant.empty() ? profile.name : profile.variant),
                      name_space = VariantNames(profile, rows.empty()).name_space();
    if (!variant.has_code) {
      rows += fmt::format("    {{{}, nullptr, nullptr, {{}}}},\n", name);
      continue;
    }
    declarations += fmt::format(
        "namespace {}::rt {{\nextern const ::ingot::rt::Program main_program;\n}}\n", name_space);
    rows += fmt::format(
        "    {{{}, &{}::rt::main_program,\n     []() -> const char* {{ return {}; }},\n     "
        "{}}},\n",
        name, name_space, variant.missing_instructions, arrangement_source(*arrangement++));
  }
  return fmt::format(
      R"(// Built without the kernels' flags, so that it runs on any processor. Emitted by ingot.
{}#include "runtime/variant.h"

{}
namespace ingot::rt {{

constexpr std::initializer_list<Variant> variants{{
{}}};

}}  // namespace ingot::rt
)",
      processor_header.empty() ? "" : fmt::format("#include \"{}\"\n", processor_header),
      declarations, rows);
}

}  // namespace ingot
