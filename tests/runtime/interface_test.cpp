// The C interface of a CPU artifact, through its entry table.
#include <malloc.h>

#include <future>

#include "artifact/bound_call.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"

namespace ingot::test {
namespace {

/// y = (table[ids] + x) x W x V, and w[:, 2] as a second output.
class Interface : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    std::mt19937 random;
    Graph g;
    const auto weight = [&](const Extents& shape) {
      return g.constant(random_tensor(shape, DType::f32, normal(), random));
    };
    const Dim batch = g.dim("batch", {0, 1000});
    const Value x = g.input("x", {batch, 32}), ids = g.input("ids", {batch}, DType::i64),
                w = g.input("w", {1, g.dim("width")});
    g.set_origins({"embed"});
    const Value rows = gather(weight({10, 32}), ids);
    g.set_origins({});
    g.output("y", matmul(matmul(rows + x, weight({32, 300})), weight({300, 20})));
    g.output("third", select(w, 1, 2));
    folder = std::make_unique<TemporaryFolder>();
    compile(g, {.output = folder->path() / "model"});
  }
  static void TearDownTestSuite() { folder.reset(); }

  static NamedTensors inputs(int64_t batch, int64_t width = 3) {
    std::mt19937 random(batch);
    return {{"x", random_tensor({batch, 32}, DType::f32, normal(), random)},
            {"ids", random_tensor({batch}, DType::i64, integers(-10, 9), random)},
            {"w", Tensor(DType::f32, {1, width})}};
  }
  static NamedTensors with(NamedTensors tensors, const std::string& name, const Tensor& tensor) {
    tensors[name] = tensor;
    return tensors;
  }

  static inline std::unique_ptr<TemporaryFolder> folder;
  Session session{folder->path() / "model", {.threads = 2}};
  Model model{folder->path() / "model"};
};

TEST_F(Interface, DescribesItsTensors) {
  const ingot_signature& signature = *session.api().signature;
  ASSERT_EQ(signature.input_count, 3);
  EXPECT_STREQ(signature.inputs[1].name, "ids");
  EXPECT_EQ(signature.inputs[1].dtype, INGOT_I64);
  const ingot_tensor_info& y = signature.outputs[0];
  EXPECT_THAT(std::vector(y.shape, y.shape + y.rank), testing::ElementsAre(-1, 20));
  EXPECT_STREQ(y.dim_names[0], "batch");
}

TEST_F(Interface, RefusesShapesThatContradictTheModel) {
  EXPECT_REFUSED(model.run(with(inputs(2), "x", Tensor(DType::f32, {2, 31}))),
                 "input 'x' has size 31 on axis 1, but the model takes 32");
  EXPECT_REFUSED(model.run(with(inputs(2), "x", Tensor(DType::f32, {64}))), "input 'x' has rank 1");
  EXPECT_REFUSED(model.run(with(inputs(2), "ids", Tensor(DType::i64, {3}))),
                 "disagree on batch: it is 2 in 'x', and 3 in 'ids'");
  EXPECT_REFUSED(model.run(inputs(1001)), "batch = 1001, but the model takes 0 to 1000");
  EXPECT_REFUSED(model.run(inputs(2, 2)),
                 "position 2 is outside axis 1 of [1, width], with batch = 2, width = 2");
  EXPECT_REFUSED(model.run(with(inputs(2), "ids", Tensor(DType::f32, {2}))),
                 "input 'ids' is f32[2], but the model takes i64[batch]");
  EXPECT_EQ(model.run(inputs(2)).at("y").shape(), (Extents{2, 20}));
}

TEST_F(Interface, AnIndexOutOfRangeFailsThatRunAlone) {
  for (const int64_t index : {int64_t{10}, int64_t{-11}, INT64_MIN}) {
    EXPECT_REFUSED(
        model.run(with(inputs(2), "ids", Tensor::of<int64_t>({2}, {0, index}))),
        fmt::format(
            "node 'embed' or one fused with it: index {} is out of range for an axis of size 10",
            index));
  }
  EXPECT_EQ(model.run(inputs(2)).size(), 2);
}

TEST_F(Interface, BadPointersAreErrors) {
  std::array<int64_t, 64> memory{};
  const Extents x_shape{1, 32}, ids_shape{1}, w_shape{1, 3};
  std::array in{ingot_input{memory.data(), 2, x_shape.data()},
                ingot_input{memory.data(), 1, ids_shape.data()},
                ingot_input{memory.data(), 2, w_shape.data()}};
  std::array out{ingot_output{&memory[32], 80}, ingot_output{&memory[48], 4}};
  const auto run = [&] { session.call(session.api().run, in.data(), out.data()); };
  run();
  EXPECT_EQ(session.api().run(nullptr, in.data(), out.data(), nullptr), INGOT_INVALID_ARGUMENT);
  EXPECT_EQ(session.api().run(session.context(), nullptr, out.data(), nullptr),
            INGOT_INVALID_ARGUMENT);
  out[0].capacity = 79;
  EXPECT_REFUSED(run(), "output 'y' needs 80 bytes, but has room for 79");
  in[1].data = reinterpret_cast<char*>(memory.data()) + 4;
  EXPECT_REFUSED(run(), "input 'ids' is not aligned");
  in[0].data = nullptr;
  EXPECT_REFUSED(run(), "input 'x' has no data");
}

TEST_F(Interface, OptionsMayBeShorterOrLongerThanItKnows) {
  ingot_model* handle = nullptr;
  const ingot_model_options unset{};
  EXPECT_EQ(session.api().open(&unset, &handle, nullptr), INGOT_INVALID_ARGUMENT);
  ASSERT_EQ(session.api().open(nullptr, &handle, nullptr), INGOT_OK);
  struct {
    ingot_context_options known{sizeof(size_t), -5, nullptr};
    uint64_t seed = 0;
    int64_t future = 1;
  } options;
  ingot_context* context = nullptr;
  EXPECT_EQ(session.api().create_context(handle, &options.known, &context, nullptr), INGOT_OK)
      << "the threads lie beyond its size";
  session.api().destroy_context(context);
  options.known.size = sizeof options;
  EXPECT_EQ(session.api().create_context(handle, &options.known, &context, nullptr),
            INGOT_INVALID_ARGUMENT);
  options.known.threads = 1;
  ingot_error error;
  EXPECT_EQ(session.api().create_context(handle, &options.known, &context, &error),
            INGOT_INVALID_ARGUMENT);
  EXPECT_THAT(error.message, testing::HasSubstr("this library does not know"));
  options.future = 0;
  EXPECT_EQ(session.api().create_context(handle, &options.known, &context, nullptr), INGOT_OK);
  session.api().destroy_context(context);
  session.api().close(handle);

  const ingot_model_options_2 with_path{{sizeof with_path, 0}, "model.weights"};
  EXPECT_EQ(session.api().open(&with_path.base, &handle, &error), INGOT_INVALID_ARGUMENT);
  EXPECT_THAT(error.message, testing::HasSubstr("holds its weights"));
}

TEST_F(Interface, TheWorkspaceOnlyGrows) {
  const BoundCall large(session, inputs(500)), small(session, inputs(3));
  large.run();
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = heap_bytes();
  for (const BoundCall* call : {&small, &large, &small}) {
    call->run();
    EXPECT_EQ(heap_bytes(), before);
  }
}

TEST_F(Interface, ContextsRunConcurrentlyAndGiveTheSameBits) {
  const auto run_sizes = [] {
    Model own(folder->path() / "model", {.threads = 2});
    std::vector<Tensor> results;
    results.reserve(60);
    for (int64_t round = 0; round < 60; ++round)
      results.push_back(own.run(inputs(round * 131 % 1000)).at("y"));
    return results;
  };
  const std::vector<Tensor> alone = run_sizes();
  std::array<std::future<std::vector<Tensor>>, 4> others;
  for (auto& other : others) other = std::async(std::launch::async, run_sizes);
  for (auto& other : others) EXPECT_TRUE(other.get() == alone);
}

}  // namespace
}  // namespace ingot::test
