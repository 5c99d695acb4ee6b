#include "frontends/model.h"
#include "frontends/npy.h"
#include "frontends/yaml/ops.h"
#include "graph/printer.h"
#include "ops/ops.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

using testing::HasSubstr;

const fs::path source_dir = INGOT_SOURCE_DIR;

Graph load_text(const std::string& text, const DimRanges& dims = {}) {
  const TemporaryFolder folder;
  write_file(folder.path() / "model.yaml", text);
  return load_model(folder.path() / "model.yaml", dims);
}

/// A graph whose line 5 is the node `y`.
std::string with_node(const std::string& fields) {
  return "version: 1\ndims: {n: {min: 1, max: 8}}\n"
         "inputs: {x: {shape: [n, 2, 3]}, v: {shape: [3]}, m: {shape: [3, 3]}, i: {shape: [2], "
         "type: i32}, w: {shape: [4, 1, 2]}}\n"
         "nodes:\n  y: {" +
         fields + "}\noutputs: [y]\n";
}

Tensor weight(const std::string& fields) {
  return evaluate_reference(load_text("version: 1\nweights:\n  w: {" + fields + "}\noutputs: w"),
                            {})
      .at("w");
}

TEST(YamlReading, TakesScalarsAsPeopleWriteThem) {
  const YAML::Node node = parse_yaml(
      "\xef\xbb\xbf"
      "a: '010'\r\nb: +1e3\r\nc: -.INF\r\nd: Yes\r\n");
  EXPECT_EQ(as_integer(required(node, "a")), 10);
  EXPECT_EQ(as_integer(required(node, "b")), 1000);
  EXPECT_EQ(as_number(required(node, "c")), -inf_f32);
  EXPECT_TRUE(as_flag(required(node, "d")));
  EXPECT_REFUSED(as_number(required(node, "d")), "line 4: expected a number, but found 'Yes'");
  EXPECT_REFUSED(as_integer(parse_yaml("1.5")), "expected a whole number");
  EXPECT_REFUSED(as_integer(parse_yaml("9223372036854775808")), "at most 64 bits");
  EXPECT_REFUSED(required(node, "e"), "key 'e' is missing");
  EXPECT_REFUSED(required(parse_yaml("a: 1\nb:\n\nc: 2"), "b"), "line 2: 'b' has no value");
}

TEST(YamlReading, CopesWithPastedText) {
  EXPECT_EQ(as_integer(required(parse_yaml("# note\ra: 1\rb: 2\r"), "b")), 2);
  EXPECT_REFUSED(parse_yaml("```yaml\na: 1\n```\n"), "remove the Markdown fence on line 1");
  EXPECT_REFUSED(parse_yaml("a:\n\tb: {c: 1}\n\td: {e: 1}\n"), "line 2 is indented with a tab");
  EXPECT_REFUSED(parse_yaml("a:\u00a0b\nc: 2\n"), "line 1 has a no-break space");
}

TEST(YamlReading, RefusesBadDocuments) {
  EXPECT_REFUSED(parse_yaml("# nothing\n"), "empty");
  EXPECT_REFUSED(parse_yaml("a: 1\nb: ]\n"), "line 2: not valid YAML");
  EXPECT_REFUSED(parse_yaml("a: 1\nb: {c: 1,\n  c: 2}"), "line 3: key 'c' appears twice");
  EXPECT_REFUSED(parse_yaml("a: 1\n---\nb: 2"), "a second document");
  EXPECT_REFUSED(parse_yaml(std::string(40, '[') + std::string(40, ']')), "levels deep");
  EXPECT_REFUSED(parse_yaml(std::string(100'000, '[')), "line 1");
  EXPECT_REFUSED(parse_yaml(", a"), "line 1: not valid YAML: a stray character");
  EXPECT_REFUSED(parse_yaml("{a: 1}\n,"), "line 2: not valid YAML: a stray character");
  EXPECT_REFUSED(parse_yaml("&a [*a]"), "levels deep");
  std::string doubling = "k0: &k0 [1, 1]\n";
  for (int i = 1; i < 25; ++i) doubling += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_REFUSED(parse_yaml(doubling), "aliases expand to too many nodes");
}

TEST(YamlGraph, StillReadsVersion1) {
  const Graph graph = load_model(source_dir / "tests/frontends/samples/graph_v1.yaml");
  EXPECT_EQ(graph.dims(), (DimRanges{{"batch", {1, 64}}, {"picks", {}}}));
  const NamedTensors out = evaluate_reference(
      graph, {{"x", floats({2, 3}, {1, 2, 3, -1, -1, -1})}, {"ids", integers({2}, {0, -1})}});
  EXPECT_EQ(out.at("flat"), floats({4}, {8.75, 4.5, 0.8125, 5.5}));
  EXPECT_EQ(out.at("label"), integers({2, 1}, {0, 1}));
  EXPECT_EQ(out.at("average"), floats({2}, {3, 5.5}));
}

TEST(YamlGraph, OpsAreTheBuilders) {
  Graph inputs;
  const Dim n = inputs.dim("n", {1, 8});
  inputs.input("x", {n, 2, 3});
  inputs.input("v", {3});
  inputs.input("m", {3, 3});
  inputs.input("i", {2}, DType::i32);
  inputs.input("w", {4, 1, 2});
#define EXPECT_BUILDS(fields, expression)                                          \
  {                                                                                \
    Graph g = inputs;                                                              \
    [[maybe_unused]] const Value x = g.inputs()[0].value, v = g.inputs()[1].value, \
                                 m = g.inputs()[2].value, i = g.inputs()[3].value, \
                                 w = g.inputs()[4].value;                          \
    g.set_origins({"y"});                                                          \
    g.output("y", expression);                                                     \
    EXPECT_EQ(to_string(load_text(with_node(fields))), to_string(g));              \
  }
  EXPECT_BUILDS("op: ReLU, inputs: x", relu(x));
  EXPECT_BUILDS("op: sub, inputs: ['1', x]", 1 - x);
  EXPECT_BUILDS("op: div, inputs: [x, n]", x / n);
  EXPECT_BUILDS("op: greater, inputs: [x, v]", greater(x, v));
  EXPECT_BUILDS("op: clamp, inputs: [x, -inf, 6]", clamp(x, -inf_f32, 6));
  EXPECT_BUILDS("op: elu, inputs: x, alpha: 2", elu(x, 2));
  EXPECT_BUILDS("op: cast, inputs: x, type: Float16", cast(x, DType::f16));
  EXPECT_BUILDS("op: gemm, inputs: [x, m], layout: RCR", gemm(x, m, Layout::rcr));
  EXPECT_BUILDS("op: addmm, inputs: [v, x, m], alpha: 2, beta: 3", addmm(v, x, m, 3, 2));
  EXPECT_BUILDS("op: dot, inputs: [v, v]", dot(v, v));
  EXPECT_BUILDS("op: mean, inputs: x, axes: [0, -1], keepdim: true, type: f16",
                mean(x, {0, -1}, true, DType::f16));
  EXPECT_BUILDS("op: amin, inputs: x", amin(x));
  EXPECT_BUILDS("op: argmin, inputs: x, axis: 1, last_wins: true", argmin(x, 1, false, true));
  EXPECT_BUILDS("op: reshape, inputs: x, shape: [n * 2, -1]", reshape(x, {2 * n, 3}));
  EXPECT_BUILDS("op: flatten, inputs: x, first: 1", flatten(x, 1));
  EXPECT_BUILDS("op: permute, inputs: x, order: [-1, 0, 1]", permute(x, {2, 0, 1}));
  EXPECT_BUILDS("op: transpose, inputs: x", transpose(x));
  EXPECT_BUILDS("op: slice, inputs: x, axis: 0, start: n / 2", slice(x, 0, floor_div(n, 2), n));
  EXPECT_BUILDS("op: slice, inputs: v, axis: 0, step: -1", slice(v, 0, 2, -4, -1));
  EXPECT_BUILDS("op: select, inputs: x, axis: 0, position: -1", select(x, 0, -1));
  EXPECT_BUILDS("op: stack, inputs: [v, v], axis: 1", stack({v, v}, 1));
  EXPECT_BUILDS("op: gather, inputs: [x, i], axis: 2", gather(x, i, 2));
  EXPECT_BUILDS("op: size_value, size: n + 1, type: f32", size_value(g, n + 1, DType::f32));
  EXPECT_BUILDS("op: iota, count: 2 * n", iota(g, 2 * n));
  EXPECT_BUILDS("op: cumsum, inputs: x, axis: 1, reverse: true", cumsum(x, 1, false, true));
  EXPECT_BUILDS("op: softmax, inputs: x", softmax(x));
  EXPECT_BUILDS("op: log_softmax, inputs: x, axis: 0", log_softmax(x, 0));
  EXPECT_BUILDS("op: layer_norm, inputs: [x, v, v], epsilon: 0.5", layer_norm(x, v, v, 0.5));
  EXPECT_BUILDS("op: rms_norm, inputs: x, first_axis: 1", rms_norm(x, {}, 1e-5, 1));
  EXPECT_BUILDS("op: attention, inputs: [x, m, m, v], causal: true, scale: 2",
                attention(x, m, m, {v, true, 2}));
  EXPECT_BUILDS("op: pad, inputs: [m, 7], before: [n, 0], after: [1, -1]",
                pad(m, {n, 0}, {1, -1}, Pad::Mode::constant, 7));
  EXPECT_BUILDS("op: pad, inputs: v, before: [2], after: [0], mode: Wrap",
                pad(v, {2}, {0}, Pad::Mode::wrap));
  EXPECT_BUILDS("op: conv, inputs: [x, w], stride: 2, padding: [1, 0], dilation: 3, groups: 2",
                conv(x, w, {}, {{2}, {1, 0}, {3}, 2}));
  EXPECT_BUILDS("op: max_pool, inputs: x, kernel_size: 2, ceil_mode: true",
                max_pool(x, {2}, {.ceil_mode = true}));
  EXPECT_BUILDS("op: avg_pool, inputs: x, kernel_size: 3, padding: 1, count_include_pad: false",
                avg_pool(x, {3}, {.padding = {1}, .count_include_pad = false}));
#undef EXPECT_BUILDS
}

TEST(YamlGraph, NodesStandInAnyOrder) {
  const std::string head =
      "version: 1\ninputs: {x: {shape: []}}\noutputs: a\nnodes:\n  a: {op: neg, inputs: b}\n";
  const Graph graph = load_text(head + "  b: {op: add, inputs: [x, 1]}");
  EXPECT_EQ(evaluate_reference(graph, {{"x", floats({}, {2})}}).at("a"), floats({}, {-3}));
  EXPECT_REFUSED(load_text(head + "  b: {op: abs, inputs: a}"), "cycle: node 'b' reads node 'a'");
  EXPECT_REFUSED(load_text(head + "  b: {op: abs, inputs: x}\n  x: {op: abs, inputs: x}"),
                 "the name is already taken");
  EXPECT_REFUSED(load_text(head + "  b: {op: abs, inputs: x}\n  1e3: {op: abs, inputs: x}"),
                 "line 7: node '1e3': a name must not read as a number");
}

TEST(YamlGraph, InlineWeights) {
  EXPECT_EQ(weight("values: 2.5"), floats({}, {2.5}));
  EXPECT_EQ(weight("values: [[], []]"), floats({2, 0}, {}));
  EXPECT_EQ(weight("values: [[9007199254740993]], type: i64"),
            integers({1, 1}, {9007199254740993}));
  EXPECT_EQ(weight("values: [false, true], type: bool"), counting({2}, DType::boolean));
  EXPECT_REFUSED(weight("values: [[1, 2], [3]]"), "line 3: weight 'w': this list has 1 items");
  EXPECT_REFUSED(weight("values: [1e6], type: f16"), "does not fit in f16");
  EXPECT_REFUSED(weight("values: 1, file: w.npy"), "either 'file' or 'values'");
  EXPECT_REFUSED(weight("file: w.npy"), "weight 'w': cannot read");
  EXPECT_REFUSED(weight("file: w.pt"), "no .npy, .npz or .safetensors file");
}

TEST(YamlGraph, ErrorsGiveTheLineAndTheNode) {
  const auto load_node = [](const std::string& fields) { load_text(with_node(fields)); };
  EXPECT_REFUSED(load_node("op: rleu, inputs: x"),
                 "model.yaml: line 5: node 'y': unknown op 'rleu'; did you mean 'relu'?");
  EXPECT_REFUSED(load_node("op: argmax, inputs: x,\n axes: 1"),
                 "line 6: node 'y': unknown key 'axes'; did you mean 'axis'?");
  EXPECT_REFUSED(load_node("op: add, inputs: x"), "line 5: node 'y': add takes 2 inputs, not 1");
  EXPECT_REFUSED(load_node("op: conv, inputs: x"), "conv takes 2 to 3 inputs, not 1");
  EXPECT_REFUSED(load_node("op: pad, inputs: v, before: [1], after: [1], mode: mirror"),
                 "the mode 'mirror' is none of constant, reflect, edge, wrap");
  EXPECT_REFUSED(load_node("op: relu, inputs: z"), "no input, weight or node is named 'z'");
  EXPECT_REFUSED(load_node("op: squeeze, inputs: x"), "key 'axis' is missing");
  EXPECT_REFUSED(load_node("op: concat, axis: 0"), "nothing to join");
  EXPECT_REFUSED(load_node("op: reshape, inputs: x, shape: [k]"), "'dims' has no dimension 'k'");
  EXPECT_REFUSED(load_node("op: cast, inputs: x, type: f4"), "the type 'f4' is none of");
  EXPECT_REFUSED(load_node("op: cast, inputs: x, type: f8"), "no input or output can hold 8-bit");
  EXPECT_REFUSED(load_node("op: matmul, inputs: [m, x]"),
                 "line 5: node 'y': inner dimensions differ: A is [3, 3], B is [n, 2, 3]");
  EXPECT_REFUSED(load_text("version: 1\ndims: {n: }\noutputs: []"),
                 "line 2: dimension 'n' is the size of no input");
  EXPECT_REFUSED(load_text("version: 1\ninputs: {x: {shape: []}}\nweights: {x: {values: 1}}"),
                 "line 3: weight 'x': the name is already taken");
  EXPECT_REFUSED(load_text("version: 1\noutputs: []"), "no outputs");
}

TEST(YamlGraph, ChecksTheVersionFirst) {
  EXPECT_REFUSED(load_text("outputs: [y]"), "a graph starts with 'version: 1'");
  EXPECT_REFUSED(load_text("version: 2\nnew_key: 1"), "version 2 needs a newer ingot");
}

TEST(YamlGraph, DimsAreNarrowedByTheUser) {
  const std::string text = with_node("op: relu, inputs: x");
  EXPECT_EQ(load_text(text, {{"n", {4, 4}}}).inputs()[0].value.shape(), (Shape{4, 2, 3}));
  EXPECT_EQ(load_text(text, {{"n", {0, 5}}}).dims().at("n"), (Range{1, 5}));
  EXPECT_REFUSED(load_text(text, {{"n", {9, 9}}}), "9:9 lies outside its range 1:8");
  EXPECT_REFUSED(load_text(text, {{"batch", {1, 1}}}), "no dimension 'batch', only n");
}

TEST(YamlGraph, ManualIsTrue) {
  const std::string manual = read_file(source_dir / "docs/graph-format.md");
  for (const auto& [name, op] : yaml_ops()) {
    const size_t row = manual.find(fmt::format("`{}` ", name), manual.find("| Ops |"));
    ASSERT_NE(row, std::string::npos) << name;
    for (const std::string_view option : op.options)
      EXPECT_THAT(manual.substr(row, manual.find('\n', row) - row), HasSubstr(std::string(option)));
  }
  const size_t example = manual.find("version: 1");
  EXPECT_EQ(
      load_text(manual.substr(example, manual.find("```", example) - example)).outputs().size(), 2);
}

TEST(DigitsExample, BothFilesHoldTheTrainedModel) {
  const fs::path folder = source_dir / "examples/digits";
  const NamedTensors inputs{{"pixels", read_npy(folder / "inputs/pixels.npy")}};
  const NamedTensors answers = evaluate_reference(load_model(folder / "model.yaml"), inputs);
  EXPECT_EQ(answers, evaluate_reference(load_model(folder / "model.onnx"), inputs));
  const auto digits = answers.at("digit").to_vector<int64_t>();
  const auto labels = read_npy(folder / "labels.npy").to_vector<int64_t>();
  ASSERT_EQ(labels.size(), 450);
  EXPECT_EQ(std::inner_product(labels.begin(), labels.end(), digits.begin(), 0, std::plus(),
                               std::equal_to()),
            444);
}

}  // namespace
}  // namespace ingot
