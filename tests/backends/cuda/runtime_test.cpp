#include <gmock/gmock.h>

#include <list>
#include <thread>

#include "artifact/build/process.h"
#include "ops/ops.h"
#include "targets/targets.h"
#include "tests/backends/cuda/gpu_model.h"

namespace ingot::gpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <class... Args>
void call_driver(const char* name, Args... args) {
  EXPECT_EQ(reinterpret_cast<int (*)(Args...)>(test::driver_symbol(name))(args...), 0) << name;
}

/// Several kernels with a workspace between them, and a gather.
Graph lookup_model() {
  Graph g;
  const Value table = g.input("table", {5, 24});
  g.set_origins({"lookup"});
  const Value rows = gather(table, g.input("indices", {g.dim("m")}, DType::i64));
  g.set_origins({});
  g.output("y", mean(tanh(matmul(rows, g.input("w", {24, 40}))), {1}));
  return g;
}

/// A model, and a context on a stream of the test's own.
class CallersStream {
 public:
  explicit CallersStream(const Session& session) : api(session.api()) {
    call_driver("cuDevicePrimaryCtxRetain", &primary_, 0);
    call_driver("cuCtxPushCurrent_v2", primary_);
    call_driver("cuStreamCreate", &stream, /*non-blocking*/ 1U);
    const ingot_context_options options{sizeof options, 0, stream};
    EXPECT_EQ(api.open(nullptr, &model, nullptr), INGOT_OK);
    EXPECT_EQ(api.create_context(model, &options, &context, nullptr), INGOT_OK);
  }
  CallersStream(const CallersStream&) = delete;
  CallersStream& operator=(const CallersStream&) = delete;
  ~CallersStream() {
    api.destroy_context(context);
    api.close(model);
    call_driver("cuStreamDestroy_v2", stream);
    call_driver("cuCtxPopCurrent_v2", &primary_);
    call_driver("cuDevicePrimaryCtxRelease_v2", 0);
  }

  void run(const Tensors& tensors) const {
    ingot_error error{};
    EXPECT_EQ(api.run(context, tensors.inputs(), tensors.outputs(), &error), INGOT_OK)
        << error.message;
  }
  void wait() const { EXPECT_EQ(api.wait(context, nullptr), INGOT_OK); }

  const ingot_api& api;
  void* stream = nullptr;
  ingot_model* model = nullptr;
  ingot_context* context = nullptr;

 private:
  void* primary_ = nullptr;
};

class CudaRuntime : public testing::Test {
 protected:
  void SetUp() override {
    INGOT_REQUIRE_GPU(graph);
    build = std::make_unique<Build>(graph);
    session = std::make_unique<Session>(build->artifact(), LoadOptions{});
  }

  /// Tensors on the device, and the right answer for them.
  struct Case {
    Tensors tensors;
    NamedTensors want;

    void check() const { test::expect_close(tensors.read_outputs(), want, {{"y", DType::f32}}); }
  };

  Case make_case(int64_t m) {
    const NamedTensors inputs = random_inputs(graph, {{"m", m}}, ++seed);
    return {{*session, inputs}, evaluate_reference(graph, inputs)};
  }

  const Graph graph = lookup_model();
  std::unique_ptr<Build> build;
  std::unique_ptr<Session> session;
  unsigned seed = 0;
};

TEST_F(CudaRuntime, EnqueuedRunsKeepTheirOwnPointers) {
  const std::array cases{make_case(50), make_case(50), make_case(50)};
  for (const Case& one : cases) one.tensors.run();
  for (const Case& one : cases) one.check();
}

TEST_F(CudaRuntime, EnqueuedRunsKeepTheirOwnGrids) {
  std::list<Case> cases;  // The largest comes first, so that no run waits for a new workspace.
  for (int64_t m = 3000; m > 1000; m -= 170) cases.push_back(make_case(m));
  for (const Case& one : cases) one.tensors.run();
  for (const Case& one : cases) one.check();
}

TEST_F(CudaRuntime, GraphsSurviveAGrowingWorkspaceAndEviction) {
  for (int round = 0; round < 2; ++round) {
    for (int64_t m = 1; m < 2000; m += 50) {
      for (const Case& one : {make_case(m), make_case(7)}) {
        one.tensors.run();
        one.check();
      }
    }
  }
}

TEST_F(CudaRuntime, ABadIndexFailsOneWaitOnly) {
  NamedTensors inputs = random_inputs(graph, {{"m", 3}});
  inputs.at("indices") = Tensor::of<int64_t>({3}, {0, -6, 4});
  const Tensors bad(*session, inputs);
  bad.run();
  EXPECT_THAT(
      [&] { bad.read_outputs(); },
      ThrowsMessage<Error>(testing::AllOf(
          HasSubstr("lookup"), HasSubstr("index -6 is out of range for an axis of size 5"))));
  const Case good = make_case(3);
  good.tensors.run();
  good.check();
}

TEST_F(CudaRuntime, LeavesTheCallersContextCurrent) {
  const Case one = make_case(9);
  one.tensors.run();
  one.check();
  void* current = static_cast<void*>(&current);
  call_driver("cuCtxGetCurrent", &current);
  EXPECT_EQ(current, nullptr);
}

TEST_F(CudaRuntime, JoinsTheCallersCapture) {
  const Case small = make_case(20), large = make_case(3000);
  const CallersStream caller(*session);
  void *captured = nullptr, *executable = nullptr;
  call_driver("cuStreamBeginCapture_v2", caller.stream, /*the strictest mode*/ 0);
  caller.run(small.tensors);
  call_driver("cuStreamEndCapture", caller.stream, &captured);
  call_driver("cuGraphInstantiateWithFlags", &executable, captured, 0ULL);

  caller.run(large.tensors);  // Outgrows the workspace that the caller's graph points to.
  call_driver("cuGraphLaunch", executable, caller.stream);
  caller.wait();
  small.check();
  large.check();
  call_driver("cuGraphExecDestroy", executable);
  call_driver("cuGraphDestroy", captured);
}

TEST_F(CudaRuntime, OpensDuringTheCallersCapture) {
  Graph weighted;
  weighted.output("y",
                  weighted.input("x", {2}) * weighted.constant(Tensor::of<float>({2}, {3, 4})));
  const Build other(weighted);
  const CallersStream caller(*session);
  void *stream = nullptr, *captured = nullptr;
  call_driver("cuStreamCreate", &stream, /*ordered with the legacy stream*/ 0U);
  call_driver("cuStreamBeginCapture_v2", stream, /*the strictest mode*/ 0);
  const Session late(other.artifact(), {});
  ingot_context* context = nullptr;
  const ingot_context_options options{sizeof options, 0, stream};
  EXPECT_EQ(caller.api.create_context(caller.model, &options, &context, nullptr), INGOT_OK);
  call_driver("cuStreamEndCapture", stream, &captured);
  size_t nodes = 1;
  call_driver("cuGraphGetNodes", captured, nullptr, &nodes);
  EXPECT_EQ(nodes, 0);
  const Tensors tensors(late, {{"x", Tensor::of<float>({2}, {1, 2})}});
  tensors.run();
  EXPECT_EQ(tensors.read_outputs().at("y"), Tensor::of<float>({2}, {3, 8}));
  caller.api.destroy_context(context);
  call_driver("cuGraphDestroy", captured);
  call_driver("cuStreamDestroy_v2", stream);
}

TEST_F(CudaRuntime, ContextsRunSideBySide) {
  const std::array cases{make_case(100), make_case(700)};
  const auto repeat = [&](const Case& one) {
    const CallersStream caller(*session);
    for (int i = 0; i < 50; ++i) caller.run(one.tensors);
    caller.wait();
  };
  std::jthread other([&] { repeat(cases[1]); });
  repeat(cases[0]);
  other.join();
  for (const Case& one : cases) one.check();
}

TEST_F(CudaRuntime, SaysWhenMemoryIsShort) {
  const Case one = make_case(4);
  const int64_t m = int64_t{1} << 36;
  std::vector<ingot_input> inputs(one.tensors.inputs(), one.tensors.inputs() + 3);
  inputs[1].shape = &m;
  EXPECT_THAT([&] { session->call(session->api().reserve, inputs.data()); },
              ThrowsMessage<Error>(HasSubstr("the GPU has")));
  one.tensors.run();
  one.check();
}

TEST_F(CudaRuntime, NamesTheWrongGpu) {
  EXPECT_THAT([&] { Session(build->artifact(), {.device = 99}); },
              ThrowsMessage<Error>(HasSubstr("GPU 99 was asked for")));
  const Build other(graph, find_target("nvidia-rtx5090"));
  EXPECT_THAT([&] { Session(other.artifact(), {}); },
              ThrowsMessage<Error>(HasSubstr("compiled for sm_120, but the GPU (NVIDIA")));
}

TEST_F(CudaRuntime, NamesTheSharedMemoryThatTheGpuLacks) {
  DeviceProfile roomy = small_h100();
  roomy.gpu.shared_bytes *= 2;
  Graph deep;
  const Value x = deep.input("x", {1000, 256});
  deep.output("y", attention(x, x, x) + attention(slice(x, 0, 0, 1), x, x));
  const Build other(deep, roomy);
  EXPECT_THAT([&] { Session(other.artifact(), {}); },
              ThrowsMessage<Error>(HasSubstr("bytes of shared memory, but the GPU (NVIDIA")));
}

TEST_F(CudaRuntime, RunsWhatWasCompiledForThisGpuOrAnEarlierOne) {
  for (const char* target : {"cuda", "nvidia-a100"}) {
    build = std::make_unique<Build>(graph, find_target(target));
    session = std::make_unique<Session>(build->artifact(), LoadOptions{});
    const Case one = make_case(300);
    one.tensors.run();
    one.check();
  }
}

TEST_F(CudaRuntime, RunsAModelOfNoKernels) {
  Graph empty;
  empty.output("y", relu(empty.input("x", {3, 0})));
  const Build other(empty);
  const NamedTensors outputs = Model(other.artifact()).run(random_inputs(empty, {}));
  EXPECT_EQ(outputs.at("y").shape(), (Extents{3, 0}));
}

TEST(CudaWithoutGpu, CompilesAndSaysThatThereIsNoDriver) {
  if (!find_program("nvcc") || test::driver_symbol("cuInit"))
    GTEST_SKIP() << "needs nvcc, and no driver";
  const Build build(lookup_model());
  EXPECT_THAT([&] { Session(build.artifact(), {}); }, ThrowsMessage<Error>(HasSubstr("no driver")));
}

}  // namespace
}  // namespace ingot::gpu
