// Compiles random graphs, compares them with the reference, and saves each failure, shrunk.
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "frontends/tensor_folder.h"
#include "tests/fuzz/graphs/moves.h"
#include "tests/fuzz/graphs/shrink.h"

namespace ingot::fuzz {
namespace {

struct Options {
  Subject subject;
  uint32_t first = 0, count = 100, batch = 40;
  std::string failures = "failures", corpus;
  bool keeps_whole = false;
};

void save(const Failure& failure, const fs::path& folder) {
  const fs::path model = write_model(failure.specimen, folder);
  write_tensor_folder(folder / "inputs", failure.specimen.rounds.at(failure.verdict.round));
  fmt::print("FAIL {} {}: {}\n", model.string(), failure.verdict.output, failure.verdict.fault);
}

/// Seeds for fuzzing the reader. Their weights become inputs, so that each is one file.
void write_corpus(const Options& options) {
  for (uint32_t seed = options.first; seed < options.first + options.count; ++seed) {
    Specimen specimen = random_specimen(seed);
    for (const auto& [name, weight] : std::exchange(specimen.weights, {}))
      specimen.inputs.emplace(name, weight.type());
    fs::rename(write_model(specimen, options.corpus),
               fs::path(options.corpus) / fmt::format("{}.yaml", seed));
  }
}

bool finds_no_fault(const Options& options) {
  int64_t nodes = 0, compared = 0, excused = 0, faults = 0;
  const uint32_t end = options.first + options.count;
  for (uint32_t first = options.first; first < end; first += options.batch) {
    std::vector<Specimen> specimens;
    for (uint32_t seed = first; seed < std::min(first + options.batch, end); ++seed)
      nodes += std::ssize(specimens.emplace_back(random_specimen(seed)).nodes);
    for (size_t i = 0; const Verdict& verdict : judge(specimens, options.subject)) {
      compared += verdict.compared;
      excused += verdict.excused;
      if (!verdict.fault.empty()) {
        const Failure found{specimens[i], verdict};
        save(options.keeps_whole ? found : shrink(found, options.subject),
             fs::path(options.failures) / std::to_string(first + i));
        ++faults;
      }
      ++i;
    }
    fmt::print(
        "{}: seeds {} to {}: {} nodes, {} faults; {} outputs compared, {} excused by rounding\n",
        options.subject.target, options.first, first + specimens.size() - 1, nodes, faults,
        compared, excused);
    std::fflush(stdout);
  }
  return faults == 0;
}

}  // namespace
}  // namespace ingot::fuzz

int main(int argc, char** argv) try {
  ingot::fuzz::Options options;
  std::string precision;
  CLI::App app("Compares compiled random graphs with the reference.");
  app.add_option("--target", options.subject.target);
  app.add_option("--precision", precision)->check(CLI::IsMember({"f32", "f16", "bf16"}));
  app.add_flag("--replaceable", options.subject.is_replaceable);
  app.add_option("--first", options.first, "The first seed");
  app.add_option("--count", options.count, "How many graphs");
  app.add_option("--batch", options.batch, "How many go into one artifact")
      ->check(CLI::PositiveNumber);
  app.add_option("-o,--failures", options.failures, "The folder for the graphs that fail");
  app.add_flag("--no-shrink", options.keeps_whole);
  app.add_option("--only-write", options.corpus, "Write the graphs into this folder instead");
  CLI11_PARSE(app, argc, argv);
  options.subject.precision = ingot::parse_dtype(precision);
  spdlog::set_level(spdlog::level::warn);
  if (options.corpus.empty()) return ingot::fuzz::finds_no_fault(options) ? 0 : 1;
  ingot::fuzz::write_corpus(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
