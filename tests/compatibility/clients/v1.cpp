// A program that uses all of the first C++ API. Never change it.
//
//   cpp_client ../sample.yaml FOLDER
#include <ingot/ingot.h>

#include <cstdio>

namespace {

using namespace ingot;

void require(bool holds, int line = __builtin_LINE()) {
  if (!holds) throw std::logic_error("line " + std::to_string(line));
}

/// Calls every builder. The sum of their results only keeps them alive.
Value every_op(Graph& g, Value x) {
  const Dim n = x.size(0);
  const Value w = g.constant(Tensor::of<float>({2, 2}, {1, 2, 3, 4})), row = select(w, 0, 1);
  const Value image = reshape(x, {n, 1, 2, 1}), flag = less(x, 0), positions = iota(g, 2);
  std::vector<Value> all{
      matmul(x, w),
      gemm(x, w, Layout::rcr),
      addmm(row, x, w, 1, 0.5, Layout::rrr),
      linear(x, w, row),
      gemm_rrr_small_nk(x, w),
      dot(row, row),
      sum(x, {1}, true),
      mean(x),
      prod(x, {0}),
      amax(x),
      amin(x),
      global_avg_pool(image),
      argmax(x, -1, false, true),
      argmin(x),
      cumsum(x, 0, true, true),
      softmax(x, -1),
      log_softmax(x, 0),
      layer_norm(x, row, row, 1e-5, -1),
      rms_norm(x, row, 1e-5, -1),
      attention(image, image, image,
                AttentionOptions{.mask = std::nullopt, .causal = true, .scale = 0.5}),
      conv(image, reshape(w, {2, 1, 2, 1}), row,
           ConvOptions{.stride = {1}, .padding = {0}, .dilation = {1}, .groups = 1}),
      max_pool(image, {1}),
      avg_pool(image, {1},
               PoolOptions{.stride = {1},
                           .padding = {0},
                           .dilation = {1},
                           .ceil_mode = true,
                           .count_include_pad = false}),
      -x + x * 2 - x / n,
      mod(x, 2),
      fmod(x, 2),
      pow(x, 2),
      maximum(x, 0),
      minimum(x, 0),
      clamp(x, 0, 1),
      where(flag, x, 0),
      equal(x, 1),
      less_equal(x, 1),
      greater(x, 1),
      greater_equal(x, 1),
      logical_and(flag, flag),
      logical_or(flag, flag),
      logical_xor(flag, flag),
      logical_not(flag),
      abs(x),
      sign(x),
      floor(x),
      ceil(x),
      round(x),
      sqrt(abs(x)),
      exp(x),
      expm1(x),
      log(abs(x)),
      log1p(abs(x)),
      sin(x),
      cos(x),
      tanh(x),
      erf(x),
      is_nan(x),
      is_inf(x),
      relu(x),
      leaky_relu(x, 0.1),
      elu(x, 1),
      sigmoid(x),
      silu(x),
      softplus(x),
      gelu(x),
      size_value(g, max(min(floor_div(n * 4 + 1, 2) - 1, 9), 1), DType::i32),
      flatten(image, 1, -1),
      squeeze(unsqueeze(x, 0), 0),
      transpose(x, 0, 1),
      permute(x, {1, 0}),
      slice(x, 1, 0, 2, 2),
      broadcast_to(row, {n, 2}),
      concat({x, x}, 0),
      stack({x, x}, 0),
      pad(x, {0, 1}, {0, 1}, Pad::Mode::edge),
      gather(x, positions, 1)};
  for (Value& value : all) value = flatten(unsqueeze(cast(value, DType::f32), 0));
  return sum(concat(all, 0));
}

void build_a_graph(const NamedTensors& inputs) {
  Graph g;
  const Value x = g.input("x", Shape{g.dim("n", Range{1, 100}), 2}, DType::f32);
  require(x.dtype() == DType::f32 && x.rank() == 2 && x.shape()[0] == g.dim("n"));
  require(!x.size(0).is_static() && x.size(-1).value() == 2);
  g.output("all", every_op(g, x));
  require(!to_string(g).empty() && !to_dot(g).empty());
  require(evaluate_reference(g, inputs).at("all").size() == 1);
  try {
    matmul(x, g.constant(Tensor(DType::f16, Extents{3, 3})));
    require(false);
  } catch (const Error& error) {
    require(error.what()[0] != 0);
  }
}

void compile_a_file(const char* path, const char* folder, const NamedTensors& inputs) {
  const Graph graph = load_model(path, DimRanges{{"n", {1, 10}}});
  const Artifact artifact =
      compile(graph, CompileOptions{.target = "host",
                                    .output = folder,
                                    .name = "sample",
                                    .precision = DType::bf16,
                                    .dump_passes = {},
                                    .tuning = TuningOptions{.seconds = 0,
                                                            .database = {},
                                                            .allow_blas = false,
                                                            .ignore_database = true},
                                    .weights = WeightStorage::embedded,
                                    .allow_tf32 = false,
                                    .static_library = false});
  Model model = Artifact(artifact.folder()).load(LoadOptions{.threads = 1, .device = 0});
  write_npy(artifact.folder() / "y.npy", model.run(inputs).at("y"));
  const Tensor y = read_npy(artifact.folder() / "y.npy");
  require(y.dtype() == DType::f32 && y.shape() == Extents{2, 3} && y.bytes().size() == 24);
  require(y.values<float>()[2] == 4 && y.cast(DType::i64).to_vector<int64_t>()[5] == -6);
  for (const OutputCheck& check : verify(graph, artifact, inputs))
    require(check.passed && !check.name.empty() && !check.detail.empty());
  require(!locate_difference(graph, artifact, inputs).empty());
}

}  // namespace

int main(int count, char** words) try {
  require(count == 3);
  const NamedTensors inputs{{"x", Tensor::of<float>({2, 2}, {1, 1, -1, -3})}};
  build_a_graph(inputs);
  compile_a_file(words[1], words[2], inputs);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
