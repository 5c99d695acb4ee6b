#include "tests/support/cases.h"

#include "artifact/build/process.h"
#include "artifact/outside_run.h"
#include "backends/triton/module.h"
#include "compiler/verify_quantized.h"
#include "frontends/tensor_folder.h"
#include "targets/targets.h"
#include "tests/support/closeness.h"
#include "tests/support/fenced_run.h"

namespace ingot::test {
namespace {

/// All rounds in one Python, which takes seconds to start.
std::vector<NamedTensors> run_module(const Artifact& artifact, const Graph& graph,
                                     const std::vector<NamedTensors>& rounds) {
  const fs::path& folder = artifact.folder();
  for (size_t i = 0; i < rounds.size(); ++i)
    write_tensor_folder(folder / fmt::format("in{}", i), rounds[i]);
  // Left to itself, the module would fall back on the interpreter.
  const bool needs_gpu = read_manifest(folder).target.triton.device == "cuda";
  const std::string script = fmt::format(
      "import ingot_run\nassert not {:d} or ingot_run.has_device('cuda')\nfor i in range({}): "
      "ingot_run.main([f'--inputs=in{{i}}', "
      "f'--outputs=out{{i}}'])",
      needs_gpu, rounds.size());
  run_command({"python3", "-c", script}, folder);
  std::vector<std::pair<std::string, DType>> wanted;
  for (const auto& [name, value] : graph.outputs()) wanted.emplace_back(name, value.dtype());
  std::vector<NamedTensors> outputs;
  outputs.reserve(rounds.size());
  for (size_t i = 0; i < rounds.size(); ++i)
    outputs.push_back(read_tensor_folder(folder / fmt::format("out{}", i), wanted));
  return outputs;
}

}  // namespace

Dim Cases::dim(const Extents& sizes) {
  const std::string name = fmt::format("d{}", sizes_.size());
  sizes_[name] = sizes;
  return graph_.dim(name);
}

Value Cases::input(const Shape& shape, DType dtype, const Fill& fill) {
  const std::string name = fmt::format("x{}", fills_.size());
  fills_[name] = fill;
  return graph_.input(name, shape, dtype);
}

Value Cases::weight(const Extents& shape, DType dtype, const Fill& fill) {
  return graph_.constant(random_tensor(shape, dtype, fill, random_));
}

void Cases::check(const std::string& name, Value value) {
  graph_.output(fmt::format("{} #{}", name, graph_.outputs().size()), value);
}

std::vector<NamedTensors> Cases::draw_inputs() {
  size_t count = 1;
  for (const auto& [name, sizes] : sizes_) count = std::max(count, sizes.size());
  std::vector<NamedTensors> rounds;
  for (size_t round = 0; round < count; ++round) {
    Sizes sizes;
    for (const auto& [name, list] : sizes_) sizes[name] = list[round % list.size()];
    NamedTensors& inputs = rounds.emplace_back();
    for (const auto& [name, value] : graph_.inputs())
      inputs.emplace(name, random_tensor(evaluate(value.shape(), sizes), value.dtype(),
                                         fills_.at(name), random_));
  }
  return rounds;
}

void Cases::verify(const std::string& wanted_target, CompileOptions options) {
  INGOT_LONG_TEST_IF(!is_at_hand(wanted_target));
  options.target = runnable(wanted_target);
  if (const std::string reason = missing_toolchain(options.target); !reason.empty())
    GTEST_SKIP() << reason;
  const TemporaryFolder folder;
  options.output = folder.path() / "cases";
  const Artifact artifact = compile(graph_, options);
  if (const std::string reason = reason_to_skip(artifact); !reason.empty()) GTEST_SKIP() << reason;
  for (int round = 0; const NamedTensors& inputs : draw_inputs()) {
    for (const OutputCheck& check :
         verify_quantized(graph_, artifact, inputs, {.threads = 1 + 2 * (round % 2)}).checks)
      ASSERT_TRUE(check.passed) << check.name << " in round " << round << ": " << check.detail;
    ++round;
  }
}

void Cases::run(const std::string& wanted_target, std::optional<DType> precision) {
  if (!is_at_hand(wanted_target) && !wants_long_tests())
    GTEST_SKIP() << "a long test; RandomGraphs has one artifact with every op for this target";
  const std::string target = runnable(wanted_target);
  if (const std::string reason = missing_toolchain(target); !reason.empty()) GTEST_SKIP() << reason;
  const TemporaryFolder folder;
  const Artifact artifact = compile(
      graph_, {.target = target, .output = folder.path() / "cases", .precision = precision});
  if (const std::string reason = reason_to_skip(artifact); !reason.empty()) GTEST_SKIP() << reason;

  const auto precisions = strict_precisions(graph_, precision);
  const DeviceProfile profile = find_target(target);
  const std::vector<NamedTensors> rounds = draw_inputs();
  if (profile.backend == "triton") {
    const std::vector<NamedTensors> got = run_module(artifact, graph_, rounds);
    for (size_t i = 0; i < rounds.size(); ++i)
      expect_close(got[i], evaluate_reference(graph_, rounds[i]), precisions,
                   fmt::format("in run {}", i));
    return;
  }
  std::map<int, Session> sessions;
  for (int round = 0; const NamedTensors& inputs : rounds) {
    const NamedTensors want = evaluate_reference(graph_, inputs);
    for (const int threads : {1, 3}) {
      const LoadOptions options{.threads = threads};
      const std::string where = fmt::format("in round {} on {} threads", round, threads);
      if (runs_outside(profile)) {  // Its runner ends each tensor at a guard page.
        expect_close(artifact.load(options).run(inputs), want, precisions, where);
        continue;
      }
      const Session& session =
          sessions.try_emplace(threads, artifact.folder(), options).first->second;
      for (const Placement placement :
           {Placement::before_guard, threads == 1 ? Placement::after_guard : Placement::misaligned})
        expect_close(run_fenced(session, inputs, placement), want, precisions, where);
    }
    ++round;
  }
}

}  // namespace ingot::test
