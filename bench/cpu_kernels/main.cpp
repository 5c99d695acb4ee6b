// Single ops on the CPU beside OpenBLAS, libxsmm and the machine's ceilings.
// Usage: cpu_kernels [small_nk] [addmm] [gemv] [reductions]
#include <benchmark/benchmark.h>
#include <ingot/ingot.h>

#include <random>

#include "artifact/bound_call.h"
#include "bench/cpu_kernels/ceilings.h"
#include "bench/cpu_kernels/contest.h"
#include "bench/cpu_kernels/peers.h"

namespace ingot::bench {
namespace {

Tensor random_floats(const Extents& shape, float mean = 0) {
  static std::mt19937 random;
  std::normal_distribution<float> normal(mean);
  Tensor tensor(DType::f32, shape);
  std::ranges::generate(tensor.values<float>(), [&] { return normal(random); });
  return tensor;
}

void require_match(const std::string& who, const Tensor& got, const Tensor& want) {
  if (const OutputCheck check = compare_output(who, got, want, DType::f32); !check.passed)
    fail("{} is wrong: {}", who, check.detail);
}

/// A graph with the one output "y", compiled, checked against the reference, and ready to run.
class Compiled {
 public:
  Compiled(const Graph& graph, const NamedTensors& inputs, int threads)
      : session_(compile(graph,
                         {.output = folder_.path() / "model", .tuning = {.ignore_database = true}})
                     .folder(),
                 {.threads = threads}),
        call_(session_, inputs) {
    call_.run();
    require_match("ingot", call_.outputs().at("y"), evaluate_reference(graph, inputs).at("y"));
  }

  void run() const { call_.run(); }

  /// Memory like that of ingot's own tensors, so that no side has larger pages than another.
  std::span<float> copy_of(const Tensor& tensor) {
    void* memory = nullptr;
    session_.call(session_.tools().allocate, tensor.bytes().size(), &memory);
    copies_.emplace_back(
        memory, [this](void* block) { session_.tools().release(session_.context(), block); });
    const std::span copy(static_cast<float*>(memory), tensor.size());
    std::ranges::copy(tensor.values<float>(), copy.begin());
    return copy;
  }

 private:
  TemporaryFolder folder_;
  Session session_;
  BoundCall call_;
  std::vector<std::shared_ptr<void>> copies_;
};

std::shared_ptr<Compiled> enter_ingot(Contest& contest, const Graph& graph,
                                      const NamedTensors& inputs, int threads = 1) {
  auto compiled = std::make_shared<Compiled>(graph, inputs, threads);
  contest.entries.push_back({threads == 1 ? "ingot" : fmt::format("ingot, {} threads", threads),
                             [compiled] { compiled->run(); }});
  return compiled;
}

/// x[M, K] times weights, with M dynamic as in a real model.
struct Layer {
  enum class Stage : uint8_t { product, bias, relu };

  int m, k, n;
  Tensor x = random_floats({m, k}), weight = random_floats({k, n}), bias = random_floats({n});
  Contest contest{fmt::format("{}x{}x{}", m, k, n), 2.0 * m* k* n, 0, {}};
  std::shared_ptr<Compiled> compiled{};
  Matrices matrices{};

  Graph graph(Stage last) const {
    Graph g;
    Value y = matmul(g.input("x", {g.dim("m"), k}), g.constant(weight));
    if (last >= Stage::bias) y = y + g.constant(bias);
    g.output("y", last == Stage::relu ? relu(y) : y);
    return g;
  }

  void enter_own(Stage last) {
    compiled = enter_ingot(contest, graph(last), {{"x", x}});
    matrices = {m,
                k,
                n,
                compiled->copy_of(x).data(),
                compiled->copy_of(weight).data(),
                compiled->copy_of(bias).data(),
                compiled->copy_of(Tensor(DType::f32, {m, n})).data()};
  }

  void enter_peer(const std::string& name, Stage last, const std::function<void()>& run) {
    Tensor result(DType::f32, {m, n});
    std::fill_n(matrices.c, result.size(), 0);
    run();
    std::copy_n(matrices.c, result.size(), result.values<float>().begin());
    require_match(name, result, evaluate_reference(graph(last), {{"x", x}}).at("y"));
    contest.entries.push_back({name, run});
  }
};

void small_nk() {
  std::vector<Contest> contests;
  for (const int m : {4096, 1 << 20}) {
    for (const auto& [k, n] : {std::pair{3, 3}, {8, 4}, {16, 8}}) {
      Layer layer{m, k, n};
      layer.enter_own(Layer::Stage::relu);
      layer.enter_peer("OpenBLAS + loop", Layer::Stage::relu,
                       [x = layer.matrices] { openblas_addmm_relu(x); });
      for (const int rows : {32, 256})
        layer.enter_peer("libxsmm, bare product", Layer::Stage::product,
                         libxsmm_product(layer.matrices, rows));
      contests.push_back(layer.contest);
    }
  }
  hold_contests("small_nk + bias + relu, MxKxN", contests);
}

void addmm_relu() {
  std::vector<Contest> contests;
  for (const auto& [m, k, n] : {std::tuple{16, 384, 1536},
                                {64, 256, 128},
                                {128, 768, 3072},
                                {384, 384, 384},
                                {1024, 1024, 1024}}) {
    Layer layer{m, k, n};
    layer.enter_own(Layer::Stage::relu);
    const auto flops = static_cast<int64_t>(layer.contest.flops);
    layer.contest.entries.push_back(
        {"FMA peak", [flops] { benchmark::DoNotOptimize(spin_fma(flops)); }});
    layer.enter_peer("OpenBLAS + loop", Layer::Stage::relu,
                     [x = layer.matrices] { openblas_addmm_relu(x); });
    enter_ingot(layer.contest, layer.graph(Layer::Stage::relu), {{"x", layer.x}}, 2);
    contests.push_back(layer.contest);
  }
  hold_contests("addmm + relu, MxKxN", contests);
}

void gemv() {
  Layer layer{1, 768, 768};
  layer.enter_own(Layer::Stage::bias);
  Matrices turned = layer.matrices;
  turned.b = layer.compiled->copy_of(layer.weight.transposed({1, 0})).data();
  layer.enter_peer("cblas_sgemv", Layer::Stage::bias,
                   [x = layer.matrices] { openblas_gemv(x, false); });
  layer.enter_peer("cblas_sgemv", Layer::Stage::bias, [turned] { openblas_gemv(turned, true); });
  hold_contests("addmm of one row, MxKxN", {layer.contest});
}

Contest streaming(const std::string& work, const Graph& graph, const NamedTensors& inputs) {
  int64_t floats = 0;
  for (const auto& [name, tensor] : inputs) floats += tensor.size();
  Contest contest{work, 0, 4 * static_cast<double>(floats), {}};
  const std::span<const float> data =
      enter_ingot(contest, graph, inputs)->copy_of(random_floats({floats}));
  for (const int streams : {1, 2, 4, 8})
    contest.entries.push_back(
        {"read bandwidth", [=] { benchmark::DoNotOptimize(read_all(data, streams)); }});
  return contest;
}

void reductions() {
  Graph product;
  product.output(
      "y", dot(product.input("a", {product.dim("n")}), product.input("b", {product.dim("n")})));
  std::vector contests{
      streaming("dot 2^24", product,
                {{"a", random_floats({1 << 24}, 1)}, {"b", random_floats({1 << 24}, 1)}})};
  for (const Extents& extents : {Extents{4096, 4096}, Extents{64, 512, 512}}) {
    for (const std::string_view op : {"mean", "argmax"}) {
      Graph g;
      Shape shape = to_shape(extents);
      shape.front() = g.dim("batch");
      const Value x = g.input("x", shape);
      g.output("y", op == "mean" ? mean(x, {1}) : argmax(x, 1));
      contests.push_back(
          streaming(fmt::format("{} {}", op, extents), g, {{"x", random_floats(extents)}}));
    }
  }
  hold_contests("Reductions over dim 1", contests);
}

}  // namespace
}  // namespace ingot::bench

int main(int argc, char** argv) try {
  using namespace ingot::bench;
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::array flags{argv[0], interleave.data()};
  int flag_count = flags.size();
  benchmark::Initialize(&flag_count, flags.data());
  use_one_blas_thread();

  const std::set<std::string> chosen(argv + 1, argv + argc);
  for (const auto& [name, table] : {std::pair{"small_nk", &small_nk},
                                    {"addmm", &addmm_relu},
                                    {"gemv", &gemv},
                                    {"reductions", &reductions}}) {
    if (chosen.empty() || chosen.contains(name)) table();
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
