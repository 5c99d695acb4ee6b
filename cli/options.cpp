#include "cli/options.h"

#include <charconv>

#include "artifact/whole_function.h"
#include "profiler/sample_inputs.h"
#include "profiler/sample_sizes.h"
#include "runtime/cpu/thread_pool.h"

namespace ingot::cli {
namespace {

std::optional<int64_t> parse_size(std::string_view text) {
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size() || size < 0 || size > max_size)
    return std::nullopt;
  return size;
}

void parse_dim_option(const std::string& text, bool takes_ranges, DimRanges& dims) {
  const size_t equals = text.rfind('=');
  const std::string name = text.substr(0, equals),
                    sizes = equals == std::string::npos ? "" : text.substr(equals + 1);
  const size_t colon = takes_ranges ? sizes.find(':') : std::string::npos;
  const std::optional<int64_t> low = parse_size(sizes.substr(0, colon));
  const std::optional<int64_t> high =
      colon == std::string::npos ? low : parse_size(sizes.substr(colon + 1));
  if (name.empty() || !low || !high || *low > *high) {
    throw CLI::ValidationError("--dim", fmt::format("{} is not NAME=N{}", in_quotes(text),
                                                    takes_ranges ? " or NAME=MIN:MAX" : ""));
  }
  if (!dims.emplace(name, Range{*low, *high}).second)
    throw CLI::ValidationError("--dim", in_quotes(name) + " is given twice");
}

std::string in_units(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{:.3g} {}", value, *unit);
}

}  // namespace

void add_artifact_argument(CLI::App& command, std::string& folder) {
  command.add_option("DIR", folder, "The artifact: the folder that `ingot compile` wrote")
      ->required()
      ->type_name("");
}

void add_threads_option(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "CPU threads (default: one per core)")
      ->check(CLI::Range(1, rt::ThreadPool::max_threads).description(""))
      ->type_name("N");
}

void add_variant_option(CLI::App& command, std::string& max_variant) {
  command
      .add_option("--max-variant", max_variant,
                  "Of a library for a family: the last variant that it may choose")
      ->check(not_empty())
      ->type_name("NAME");
}

CLI::Option* add_dim_option(CLI::App& command, DimRanges& dims, bool takes_ranges) {
  const auto parse = [&dims, takes_ranges](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) parse_dim_option(text, takes_ranges, dims);
  };
  const char* help = takes_ranges
                         ? "Fix or bound a dynamic dimension; without this it takes any size"
                         : "The size of a dynamic dimension of the generated inputs";
  return command.add_option_function<std::vector<std::string>>("--dim", parse, help)
      ->type_name(takes_ranges ? "NAME=N|MIN:MAX" : "NAME=N")
      ->allow_extra_args(!takes_ranges);
}

CLI::Validator seconds_up_to(double most) {
  const auto check = [most](const std::string& text) {
    const double seconds = std::strtod(text.c_str(), nullptr);
    return seconds >= 0 && seconds <= most
               ? ""
               : fmt::format("{} is not from 0 to {} seconds", text, most);
  };
  return {check, ""};
}

CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "the name is empty" : ""; }, ""};
}

void InputOptions::add_to(CLI::App& command) {
  CLI::Option* inputs =
      command
          .add_option("--inputs", folder,
                      "One NAME.npy per input, or an .npz file (default: generated inputs)")
          ->check(not_empty())
          ->type_name("FOLDER");
  add_dim_option(command, dims, false)->excludes(inputs);
  command
      .add_option(
          "--state-length", state_length,
          "The positions in the generated state; a run then adds one, unless --dim says more")
      ->check(CLI::Range(int64_t{0}, max_size).description(""))
      ->excludes(inputs)
      ->type_name("N");
}

NamedTensors InputOptions::load(const Manifest& manifest) const {
  if (!folder) {
    Sizes sizes;
    for (const auto& [name, range] : dims) sizes[name] = range.min;
    if (state_length) sizes = with_state_length(manifest, sizes, *state_length);
    return sample_inputs(manifest, complete_sizes(manifest, sizes));
  }
  return read_whole_inputs(*folder, manifest);
}

std::string human_bytes(double bytes) { return in_units(bytes, {"B", "KB", "MB", "GB", "TB"}); }
std::string human_time(double microseconds) {
  return in_units(microseconds * 1e3, {"ns", "us", "ms", "s"});
}

}  // namespace ingot::cli
