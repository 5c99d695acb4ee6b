#include "graph/printer.h"
#include "graph/verifier.h"
#include "ops/ops.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Validity, ProvesRefutesOrDefers) {
  const Dim n = Dim::symbol("n", {1, 8});
  EXPECT_TRUE(Validity().require_any({at_most(n, 8)}, "").checks().empty());
  EXPECT_EQ(
      Validity().require_any({equals(n, 9)}, "{} is not 9", n).require(false, "later").reason(),
      "n is not 9");

  const Validity open = Validity().require_any({equals(n, 0), at_most(n, 4)}, "too large");
  ASSERT_TRUE(open);
  ASSERT_EQ(open.checks().size(), 1);
  EXPECT_THAT(open.checks()[0].any_of, ElementsAre(at_most(n, 4)));
  EXPECT_TRUE(open.checks()[0].holds({{"n", 4}}));
  EXPECT_FALSE(open.checks()[0].holds({{"n", 5}}));
}

TEST(Validity, Broadcasting) {
  EXPECT_TRUE(Validity().require_broadcast({2, 1}, {5, 1, 0}, "they"));
  EXPECT_EQ(Validity().require_broadcast({2}, {3}, "they").reason(),
            "they do not broadcast: [2] and [3]");
  EXPECT_TRUE(Validity().require_broadcast_to({1}, {2, 3}, "it"));
  EXPECT_FALSE(Validity().require_broadcast_to({3}, {1}, "it"));
  EXPECT_FALSE(Validity().require_broadcast_to({1, 3}, {3}, "it"));
}

TEST(Graph, RefusesMistakesWhereTheyAreMade) {
  Graph g, other;
  const Value x = g.input("x", {g.dim("n", {1, 4})});
  g.output("y", x);
  EXPECT_REFUSED(g.input("x", {1}), "input 'x' is defined twice");
  EXPECT_REFUSED(g.output("y", x), "output 'y' is defined twice");
  EXPECT_REFUSED(g.input("", {1}), "needs a name");
  EXPECT_REFUSED(g.input("z", {g.dim("n") * 2}),
                 "input 'z': a size must be a number or one dimension");
  EXPECT_REFUSED(g.input("z", Shape(13, 1)), "rank 13 is above the limit");
  EXPECT_REFUSED(g.dim("n", {1, 5}), "already has the range 1:4");
  EXPECT_REFUSED(x + other.input("x", {1}), "belongs to another graph");
  EXPECT_REFUSED(relu(Value()), "before it was given a node");
  EXPECT_EQ(g.nodes().size(), 1);
}

TEST(Graph, KnowsUsersAndOrder) {
  Graph g;
  const Value x = g.input("x", {2}), idle = g.input("idle", {});
  const Value square = x * x, unused = exp(x), sum = square + x;
  g.output("y", sum);
  EXPECT_THAT(x.users(), ElementsAre(square, unused, sum));
  EXPECT_TRUE(square.has_one_user());
  EXPECT_THAT(g.nodes(), ElementsAre(x, idle, square, sum));
  g.erase_unused();
  EXPECT_TRUE(g.is_erased(unused));
  EXPECT_FALSE(g.is_erased(idle));
  EXPECT_THAT(x.users(), ElementsAre(square, sum));
}

TEST(Graph, ReplacementInheritsUsersOutputsAndOrigins) {
  Graph g;
  const Value x = g.input("x", {2});
  const auto named = [&](const char* name, Fn fn, Value operand) {
    g.set_origins({name});
    return elementwise(fn, {operand});
  };
  const Value first = named("first", Fn::neg, x), second = named("second", Fn::abs, first);
  const Value user = x - second;
  g.output("a", second);
  g.output("b", user);
  const Value merged = named("second", Fn::abs, x);
  g.replace(second, merged);
  EXPECT_THAT(user.operands(), ElementsAre(x, merged));
  EXPECT_EQ(g.outputs()[0].value, merged);
  EXPECT_TRUE(merged.is_output());
  EXPECT_THAT(merged.origins(), ElementsAre("first", "second"));
  EXPECT_TRUE(g.is_erased(first) && g.is_erased(second));
  EXPECT_THROW(g.replace(merged, sum(x)), InternalError);
  verify_graph(g);
}

TEST(Graph, CopiesAreIndependentAndValuesFollowAMove) {
  Graph g;
  const Value x = g.input("x", {2});
  Graph copy = g;
  copy.output("y", relu(copy.inputs()[0].value));
  EXPECT_TRUE(x.users().empty());
  const Graph moved = std::move(g);
  EXPECT_EQ(&x.graph(), &moved);
}

TEST(Verifier, WantsOutputsAndGivenSymbols) {
  Graph g;
  const Value x = g.input("x", {1});
  EXPECT_REFUSED(check_complete(g), "no outputs");
  g.output("y", broadcast_to(x, {g.dim("n")}));
  EXPECT_REFUSED(check_complete(g), "dimension 'n' is used, but is the size of no input");
}

TEST(Verifier, WantsTheSymbolsThatOpsReadToo) {
  Graph sized, sliced;
  sized.output("y", size_value(sized, sized.dim("n")));
  EXPECT_REFUSED(check_complete(sized), "dimension 'n' is used");
  sliced.output("y", select(sliced.input("x", {4}), 0, sliced.dim("n")));
  EXPECT_REFUSED(check_complete(sliced), "dimension 'n' is used");
}

/// An op whose rules can be changed after it was added, as a faulty pass might do.
struct Fickle {
  static constexpr std::string_view name = "fickle";

  const bool* is_valid;
  const DType* dtype;

  Validity validate(Operands /*in*/) const { return Validity().require(*is_valid, "no more"); }
  Type infer(Operands /*in*/) const { return {*dtype, {}}; }
  static DimMap extract_dims(Operands /*in*/) { return {}; }
  static Tensor evaluate(Tensors /*in*/) { return {}; }
};

TEST(Verifier, FindsBrokenNodes) {
  bool is_valid = true;
  DType dtype = DType::f32;
  Graph g;
  g.output("y", g.add(Fickle{&is_valid, &dtype}, {}));
  const auto verify = [&] { verify_graph(g); };
  verify();
  dtype = DType::i32;
  EXPECT_THAT(verify, testing::ThrowsMessage<InternalError>(HasSubstr("operands imply i32[]")));
  is_valid = false;
  EXPECT_THAT(verify, testing::ThrowsMessage<InternalError>(HasSubstr("no more")));
}

TEST(Interpreter, ChecksInputsAndDeferredConditions) {
  Graph g;
  const Dim n = g.dim("n", {1, 4});
  const Value a = g.input("a", {n, n}), b = g.input("b", {g.dim("m")});
  g.set_origins({"sum"});
  g.output("y", a + b);
  const auto run = [&](const Tensor& x, const Tensor& y) {
    return evaluate_reference(g, {{"a", x}, {"b", y}}).at("y");
  };
  EXPECT_EQ(run(counting({2, 2}), counting({2})), floats({2, 2}, {0, 2, 2, 4}));
  EXPECT_EQ(run(counting({2, 2}), counting({1})), counting({2, 2}));
  EXPECT_EQ(run(counting({1, 1}), counting({3})), counting({1, 3}));
  EXPECT_REFUSED(run(counting({2, 2}), counting({3})), "node 'sum': the operands do not broadcast");
  EXPECT_REFUSED(run(counting({2, 3}), counting({1})),
                 "input 'a' is f32[2, 3], but the model takes f32[n, n]");
  EXPECT_REFUSED(run(counting({5, 5}), counting({1})), "input 'a'");
  EXPECT_REFUSED(run(counting({1, 1}, DType::i32), counting({1})), "input 'a' is i32");
  EXPECT_REFUSED(evaluate_reference(g, {}), "input 'a' is missing");
}

TEST(Printer, WritesOneLinePerNode) {
  Graph g;
  const Value x = g.input("x", {g.dim("n", {2, 9})});
  g.set_origins({"scale"});
  g.output("y", x * g.constant(floats({2}, {0.5, 2})));
  EXPECT_EQ(to_string(g),
            "%0: f32[n] = input<'x'>\n"
            "%1: f32[2] = constant<0.5, 2>\n"
            "%2: f32[2] = elementwise<mul(x0, x1)> %0 %1  # scale\n"
            "check n == 2\n"
            "output 'y' = %2\n");
  EXPECT_THAT(to_dot(g),
              testing::AllOf(testing::StartsWith("digraph model {"),
                             HasSubstr("n0 -> n2;\n  n1 -> n2;"), HasSubstr("n2 -> out0;")));
}

TEST(Printer, HostileNamesStayText) {
  const std::string name = "a\"];\n}&\\";
  Graph g;
  g.set_origins({name});
  g.output(name, relu(g.input(name, {g.dim(name)})));
  EXPECT_EQ(std::ranges::count(to_string(g), '\n'), 3);
  const std::string dot = to_dot(g);
  EXPECT_THAT(dot, HasSubstr(R"(out0 [label="a\"];\\x0a}&amp;\\", style=bold];)"));
  EXPECT_THAT(dot, testing::Not(HasSubstr("a\"")));
  EXPECT_EQ(std::ranges::count(dot, '\n'), 8);
}

}  // namespace
}  // namespace ingot
