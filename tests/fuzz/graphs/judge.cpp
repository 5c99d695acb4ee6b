#include "tests/fuzz/graphs/judge.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "artifact/outside_run.h"
#include "compiler/lowest_precision.h"
#include "profiler/tuning/child_process.h"
#include "tests/fuzz/graphs/conditioning.h"
#include "tests/support/fenced_run.h"

namespace ingot::fuzz {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, fault, output, round, compared, excused)

namespace {

/// The outputs of each round. Rounds differ in their threads, and in where the tensors lie.
std::vector<NamedTensors> run_rounds(const Artifact& artifact, const Specimen& specimen) {
  constexpr std::array placements{test::Placement::before_guard, test::Placement::misaligned,
                                  test::Placement::after_guard};
  const bool is_outside = runs_outside(read_manifest(artifact.folder()).target);
  std::vector<NamedTensors> outputs;
  for (size_t round = 0; round < specimen.rounds.size(); ++round) {
    const LoadOptions options{.threads = round % 2 == 0 ? 3 : 1};
    outputs.push_back(is_outside
                          ? artifact.load(options).run(specimen.rounds[round])
                          : test::run_fenced(Session(artifact.folder(), options),
                                             specimen.rounds[round], placements.at(round % 3)));
  }
  return outputs;
}

Verdict compare_rounds(const Specimen& specimen, size_t number,
                       const std::vector<NamedTensors>& got, const Manifest& manifest) {
  const Graph graph = specimen.graph();
  const auto precisions = output_precisions(graph, arithmetic_of(manifest));
  Verdict verdict;
  for (size_t round = 0; round < specimen.rounds.size(); ++round) {
    const NamedTensors& inputs = specimen.rounds[round];
    for (const auto& [name, want] : evaluate_reference(graph, inputs)) {
      ++verdict.compared;
      const Precision tolerated = precisions.at(name);
      const OutputCheck check =
          compare_output(name, got[round].at(name_among(name, number)), want, tolerated);
      if (check.passed) continue;
      if (!depends_on_rounding(graph, inputs, name, manifest.precision.value_or(DType::f32),
                               tolerated))
        return {check.detail, name, round, verdict.compared, verdict.excused};
      ++verdict.excused;
    }
  }
  return verdict;
}

std::vector<Verdict> judge_here(std::span<const Specimen> specimens, const Subject& subject) {
  const Specimen all = merged(specimens);
  Graph graph = all.graph();
  if (subject.planted_bug) subject.planted_bug(graph);
  const TemporaryFolder folder;
  const Artifact artifact = compile(std::move(graph), {.target = subject.target,
                                                       .output = folder.path() / "all",
                                                       .precision = subject.precision,
                                                       .replaceable = subject.is_replaceable});
  const std::vector<NamedTensors> got = run_rounds(artifact, all);
  const Manifest manifest = read_manifest(artifact.folder());
  std::vector<Verdict> verdicts;
  verdicts.reserve(specimens.size());
  for (size_t i = 0; i < specimens.size(); ++i)
    verdicts.push_back(compare_rounds(specimens[i], i, got, manifest));
  return verdicts;
}

}  // namespace

std::vector<Verdict> judge(std::span<const Specimen> specimens, const Subject& subject) {
  nlohmann::json answer;  // The verdicts, or an error's text.
  const auto work = [&](const SendLine& send) {
    try {
      send(nlohmann::json(judge_here(specimens, subject)).dump());
    } catch (const std::exception& error) {
      send(nlohmann::json(error.what())
               .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    }
  };
  const ChildEnd end = run_in_child(
      work, std::chrono::steady_clock::now() + std::chrono::seconds(120 + 10 * specimens.size()),
      [&](const std::string& line) { answer = nlohmann::json::parse(line); }, [] {});
  if (answer.is_array()) return answer;
  if (specimens.size() == 1) {
    if (answer.is_string()) return {{answer}};
    if (end.ran_out_of_time) return {{"it hangs"}};
    return {{end.signal == 0 ? "it exits" : fmt::format("it dies: {}", strsignal(end.signal))}};
  }
  const size_t half = specimens.size() / 2;
  std::vector<Verdict> verdicts = judge(specimens.first(half), subject);
  std::ranges::move(judge(specimens.subspan(half), subject), std::back_inserter(verdicts));
  if (std::ranges::all_of(verdicts, &std::string::empty, &Verdict::fault))
    verdicts.front().fault =
        fmt::format("only with the next {} graphs: {}", specimens.size() - 1, answer.dump());
  return verdicts;
}

}  // namespace ingot::fuzz
