// Runs model folders that live outside the repository: ONNX's node tests, or any others.
#include <gmock/gmock.h>
#include <ingot/ingot.h>

#include <cstdlib>
#include <iostream>
#include <unordered_map>

#include "frontends/tensor_folder.h"
#include "graph/leaves.h"
#include "passes/pipeline.h"
#include "tests/support/closeness.h"
#include "tests/support/targets.h"

namespace ingot {
namespace {

/// A model with the inputs and the right answers of one run.
struct ModelCase {
  std::string name;
  Graph graph;
  NamedTensors inputs{}, answers{};
  test::Precisions precisions = test::strict_precisions(graph);

  /// `outputs` has `prefix` in front of each name.
  void expect_answers(const NamedTensors& outputs, const std::string& prefix = "") const {
    for (const auto& [output, answer] : answers) {
      const OutputCheck check =
          compare_output(output, outputs.at(prefix + output), answer, precisions.at(output));
      EXPECT_TRUE(check.passed) << name << ", output " << output << ": " << check.detail;
    }
  }
};

ModelCase read_case(const Graph& graph, const fs::path& folder) {
  ModelCase result{(folder.parent_path().filename() / folder.filename()).string(), graph};
  std::vector<std::pair<std::string, DType>> wanted;
  for (const auto& [name, value] : graph.inputs()) wanted.emplace_back(name, value.dtype());
  result.inputs = read_tensor_folder(folder / "inputs", wanted);
  for (const auto& [name, value] : graph.inputs()) {
    if (result.inputs.at(name).rank() != value.rank()) fail("the model and its inputs disagree");
  }
  for (const auto& [name, value] : graph.outputs()) {
    const Tensor answer = read_exact_npy(folder / "expected" / tensor_file_name(name));
    // The answers come from other arithmetic, also where ingot folds a whole model into a constant.
    if (value.is_constant() && is_float(value.dtype())) result.precisions[name] = DType::f32;
    result.answers[name] = value.dtype() == DType::f16 ? answer.cast(DType::f16) : answer;
  }
  return result;
}

/// In the order of their names. Only what is ambiguous or at odds with itself may be refused.
std::vector<ModelCase> read_cases(const fs::path& root) {
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().filename().string().starts_with("case_")) folders.insert(entry.path());
  }
  std::vector<ModelCase> cases;
  for (const fs::path& folder : folders) {
    try {
      cases.push_back(read_case(load_model(folder.parent_path() / "model.onnx"), folder));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("(runtimes|inputs) disagree")) << folder;
    }
  }
  std::cout << cases.size() << " of " << folders.size() << " cases were imported\n";
  return cases;
}

void check_with_reference(const std::vector<ModelCase>& cases) {
  for (const ModelCase& one : cases) {
    SCOPED_TRACE(one.name);
    Graph graph = one.graph;
    ASSERT_NO_THROW({
      optimize(graph, std::nullopt, {});
      one.expect_answers(evaluate_reference(graph, one.inputs));
    });
  }
}

/// Copies a graph of static shapes, with `prefix` in front of its names.
void append_graph(Graph& to, const Graph& from, const std::string& prefix) {
  std::unordered_map<int, Value> copies;
  to.set_origins({prefix});
  for (const auto& [name, value] : from.inputs())
    copies[value.id()] = to.input(prefix + name, value.shape(), value.dtype());
  for (const Value node : from.nodes()) {
    std::vector<Value> operands;
    for (const Value operand : node.operands()) operands.push_back(copies.at(operand.id()));
    if (const auto* constant = node.as<Constant>())
      copies[node.id()] = to.constant(constant->value);
    else if (!node.as<Input>())
      copies[node.id()] = to.add(node.op(), operands);
  }
  for (const auto& [name, value] : from.outputs()) to.output(prefix + name, copies.at(value.id()));
}

class OnnxNodeCases : public testing::Test {
 protected:
  static constexpr size_t parts = 10;

  void SetUp() override {
    for (const char* name : {"onnx-node.tar.xz", "onnx-node-2.tar.xz"}) {
      const fs::path archive = fs::path(INGOT_SOURCE_DIR) / "../shared/checks" / name;
      if (!fs::exists(archive)) GTEST_SKIP() << archive << " is absent";
      const std::string unpack =
          fmt::format("tar -xf '{}' -C '{}'", archive.string(), folder.path().string());
      ASSERT_EQ(std::system(unpack.c_str()), 0);
    }
    cases = read_cases(folder.path());
    ASSERT_GE(cases.size(), 934 + 398);
  }

  /// Compiles every tenth case from `first` on into one artifact, bar those with flow.
  void check_compiled(size_t first, const std::string& target = "host") const {
    Graph all;
    NamedTensors inputs;
    const auto run = [&](const Graph& graph, const NamedTensors& given) {
      return compile(graph, {.target = target, .output = folder.path() / "artifact"})
          .load()
          .run(given);
    };
    std::vector<const ModelCase*> joined;
    for (size_t i = first; i < cases.size(); i += parts) {
      if (!cases[i].graph.late_dims().empty()) {
        cases[i].expect_answers(run(cases[i].graph, cases[i].inputs));
        continue;
      }
      joined.push_back(&cases[i]);
      append_graph(all, cases[i].graph, cases[i].name);
      for (const auto& [name, tensor] : cases[i].inputs) inputs[cases[i].name + name] = tensor;
    }
    const NamedTensors outputs = run(all, inputs);
    for (const ModelCase* one : joined) one->expect_answers(outputs, one->name);
  }

  TemporaryFolder folder;
  std::vector<ModelCase> cases;
};

TEST_F(OnnxNodeCases, AllPassOnTheReference) { check_with_reference(cases); }

TEST_F(OnnxNodeCases, ATenthPassCompiled) {
  INGOT_LONG_TEST();
  check_compiled(0);
}

TEST_F(OnnxNodeCases, DISABLED_AllPassCompiled) {
  const char* target = std::getenv("INGOT_TEST_TARGET");
  for (size_t first = 0; first < parts; ++first) check_compiled(first, target ? target : "host");
}

TEST(OnnxModelFolders, PassOnTheReference) {
  const char* root = std::getenv("INGOT_MODEL_FOLDERS");
  if (!root) GTEST_SKIP() << "set INGOT_MODEL_FOLDERS to a folder that holds model folders";
  const std::vector<ModelCase> cases = read_cases(root);
  EXPECT_FALSE(cases.empty());
  check_with_reference(cases);
}

}  // namespace
}  // namespace ingot
