#include "backends/triton/kernel.h"

#include "backends/triton/python_text.h"

namespace ingot::triton {
namespace {

/// As in `index_type` of kernels/launcher.py.
constexpr int64_t most_for_32_bits = INT32_MAX / 2;

std::string times(const std::string& a, const std::string& b) {
  if (a == "0") return a;
  return b == "1" ? a : fmt::format("{} * {}", a, b);
}

}  // namespace

std::string Place::mask() const {
  std::vector<std::string> masks{batch.mask, row.mask, column.mask};
  std::erase(masks, "");
  return fmt::format("{}", fmt::join(masks, " & "));
}

Kernel::Kernel(Plan& plan, const Dim& tasks, int workers)
    : KernelFunction(plan, 4), tasks_(tasks), workers_(workers) {
  line("for task in range(tl.program_id(0).to(index), {}, tl.num_programs(0)):", size(tasks));
  open_block();
}

Kernel::Scope Kernel::loop(const std::string& variable, const std::string& begin,
                           const std::string& end, int64_t step) {
  line("for {} in range({}, {}, {}):", variable, begin, end, step);
  return Scope(*this);
}

void Kernel::reach(const Dim& size) {
  if (size.range().max > most_for_32_bits && std::ranges::count(large_sizes_, size) == 0)
    large_sizes_.push_back(size);
}

std::string Kernel::size(const Dim& dim) {
  reach(dim);
  return dim.is_static() ? to_string(dim) : size_parameter(dim, dim == tasks_ ? "tasks" : "");
}

std::string Kernel::digit(const Dim& period, const Dim& count) {
  if (count == 1) return "0";
  const std::string turns = period == 1 ? "task" : "task // " + size(period);
  return period * count == tasks_ ? turns : fmt::format("remainder({}, {})", turns, size(count));
}

Index Kernel::scalar_index(const std::string& name, const Dim& period, const Dim& count) {
  if (count == 1) return {};
  line("{} = {}", name, digit(period, count));
  return {name};
}

Index Kernel::block_index(const std::string& name, const std::string& start, int64_t length,
                          int axis, const Dim& limit) {
  line("{} = {}tl.arange(0, {}).to(index)[{}]", name, start == "0" ? "" : start + " + ", length,
       axis == 0 ? ":, None" : "None, :");
  line("has_{0} = {0} < {1}", name, size(limit));
  return {name, "has_" + name};
}

Index Kernel::task_index(const std::string& name, const Dim& period, int64_t length, int axis,
                         const Dim& limit) {
  return block_index(name, times(digit(period, ceil_div(limit, length)), std::to_string(length)),
                     length, axis, limit);
}

std::string Kernel::pointer(const std::string& name, const Access& access, bool is_written) {
  reach(plan_.buffers[access.buffer].count);
  std::string parameter = name + "_data";
  if (std::ranges::count(pointer_names_, parameter) > 0) return parameter;
  return pointer_parameter(parameter, {access.buffer, access.offset, is_written});
}

std::string Kernel::offset(const IndexMap& map, const std::string& index) {
  std::vector<std::string> terms;
  Dim period = 1;
  for (size_t i = map.axes.size(); i-- > 0; period *= map.axes[i].size) {
    if (map.axes[i].stride == 0) continue;
    std::string position = period == 1 ? index : fmt::format("{} // {}", index, size(period));
    if (i > 0) position = fmt::format("remainder({}, {})", position, size(map.axes[i].size));
    terms.insert(terms.begin(), times(position, size(map.axes[i].stride)));
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::pair<std::string, std::string> Kernel::address(const std::string& pointer,
                                                    const Access& access, const Place& place,
                                                    bool spans_block) {
  std::string pointers = pointer;
  Place masked;
  for (const auto& [map, side] :
       {std::pair{&access.batches, &Place::batch}, std::pair{&access.rows, &Place::row},
        std::pair{&access.columns, &Place::column}}) {
    const Index& index = place.*side;
    std::string terms = index.name.empty() ? "" : offset(*map, index.name);
    if (terms.empty() && spans_block && !index.mask.empty()) terms = index.name + " * 0";
    if (terms.empty()) continue;
    pointers += " + " + terms;
    masked.*side = index;
  }
  if (masked.mask().empty() && !spans_block) return address(pointer, access, place, true);
  return {pointers, masked.mask()};
}

std::string Kernel::load_block(const std::string& name, const Access& access, const Place& place) {
  const auto [pointers, mask] = address(pointer(name, access, false), access, place, true);
  line("{} = tl.load({}, mask={}, other=0)", name, pointers, mask);
  return name;
}

std::string Kernel::load(const std::string& name, const Access& access, const Place& place) {
  const auto [pointers, mask] = address(pointer(name, access, false), access, place, false);
  line("{} = {}", name,
       widened(fmt::format("tl.load({}, mask={}, other=0)", pointers, mask), access.dtype));
  return name;
}

void Kernel::store(const std::string& name, const Access& access, const Place& place,
                   const std::string& value) {
  const auto [pointers, mask] = address(pointer(name, access, true), access, place, true);
  line("tl.store({}, {}, mask={})", pointers, narrowed(value, access.dtype), mask);
}

Index Kernel::look_up(const std::string& name, const Access& indices, const Place& place,
                      const Dim& limit) {
  load_block(name, indices, place);
  reports_.push_back({name + "_report", limit});
  line("{0} = check_index({0}, {1}, {2}, {0}_report).to(index)", name, size(limit), place.mask());
  line("has_{0} = {0} >= 0", name);
  return {name, "has_" + name};
}

std::string Kernel::evaluate(const ScalarProgram& program, std::vector<std::string> first,
                             const std::string& stem, std::span<const Access> tensors,
                             const Place& place) {
  for (const Access& tensor : tensors)
    first.push_back(load(stem + std::to_string(first.size()), tensor, place));
  const ScalarText text = python_program(program, first, [&](const Dim& dim) { return size(dim); });
  for (const auto& [name, formula] : text.definitions) line("{} = {}", name, formula);
  return text.result;
}

void Kernel::sink(const Sink& sink, const std::string& accumulator, const Place& place) {
  store("y", sink.output, place, evaluate(sink.epilogue, {accumulator}, "e", sink.operands, place));
}

std::string Kernel::definition() const {
  std::string declarations, casts;
  for (const std::string& name : size_names_) {
    declarations += name + ": tl.int64, ";
    casts += fmt::format("    {0} = tl.cast({0}, index)\n", name);
  }
  for (const std::string& name : pointer_names_) declarations += name + ", ";
  for (const IndexReport& report : reports_) declarations += report.name + ", ";
  return fmt::format("({}index: tl.constexpr):\n{}{}", declarations, casts, body());
}

}  // namespace ingot::triton
