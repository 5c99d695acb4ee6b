#include "tests/support/cases.h"

#include <deque>

#include "backends/artifact/outside_run.h"
#include "backends/artifact/session.h"
#include "backends/build/process.h"
#include "backends/targets.h"
#include "backends/triton/module.h"
#include "frontends/tensor_folder.h"

namespace ingot::test {
namespace {

constexpr size_t fence_bytes = 256;
constexpr std::byte poison{0xff};  // A NaN in every float type.

/// A tensor on the device between two fences of poison, which must neither change nor be read.
class FencedTensor {
 public:
  FencedTensor(const Session& session, const Tensor& tensor, bool is_input, bool misalign)
      : session_(session),
        like_(tensor),
        front_(fence_bytes + (misalign ? size_of(tensor.dtype()) : 0)),
        image_(front_ + tensor.bytes().size() + fence_bytes, poison) {
    if (is_input) std::ranges::copy(tensor.bytes(), &image_[front_]);
    session.call(session.tools().allocate, image_.size(), &memory_);
    session.call(session.tools().copy, memory_, image_.data(), image_.size());
  }
  FencedTensor(const FencedTensor&) = delete;
  FencedTensor& operator=(const FencedTensor&) = delete;
  ~FencedTensor() { session_.tools().release(session_.context(), memory_); }

  void* data() const { return static_cast<char*>(memory_) + front_; }

  Tensor read(const std::string& name) {
    session_.call(session_.tools().copy, image_.data(), memory_, image_.size());
    Tensor tensor(like_.dtype(), like_.shape());
    const std::span<std::byte> image = image_;
    std::ranges::copy(image.subspan(front_, tensor.bytes().size()), tensor.bytes().begin());
    EXPECT_EQ(std::ranges::count(image.first(front_), poison) +
                  std::ranges::count(image.last(fence_bytes), poison),
              front_ + fence_bytes)
        << name << " was written outside its bounds";
    return tensor;
  }

 private:
  const Session& session_;
  Tensor like_;
  size_t front_;
  std::vector<std::byte> image_;
  void* memory_ = nullptr;
};

NamedTensors run_fenced(const Session& session, const NamedTensors& inputs,
                        const NamedTensors& like, bool misalign) {
  std::deque<FencedTensor> given, results;
  std::vector<ingot_input> in;
  std::vector<ingot_output> out;
  for (const Manifest::Input& input : session.manifest().inputs) {
    const Tensor& tensor = inputs.at(input.port.name);
    in.push_back({given.emplace_back(session, tensor, true, misalign).data(), tensor.rank(),
                  tensor.shape().data()});
  }
  for (const Port& port : session.manifest().outputs) {
    const Tensor& tensor = like.at(port.name);
    out.push_back(
        {results.emplace_back(session, tensor, false, misalign).data(), tensor.bytes().size()});
  }
  session.call(session.api().run, in.data(), out.data());
  session.call(session.api().wait);
  NamedTensors outputs;
  for (size_t i = 0; const Port& port : session.manifest().outputs)
    outputs.emplace(port.name, results[i++].read(port.name));
  return outputs;
}

/// All rounds in one Python, which takes seconds to start.
std::vector<NamedTensors> run_module(const Artifact& artifact, const Graph& graph,
                                     const std::vector<NamedTensors>& rounds) {
  const fs::path& folder = artifact.folder();
  for (size_t i = 0; i < rounds.size(); ++i)
    write_tensor_folder(folder / fmt::format("in{}", i), rounds[i]);
  // Left to itself, the module would fall back on the interpreter.
  const bool needs_gpu = read_manifest(folder).target.triton.device == "cuda";
  const std::string script = fmt::format(
      "import ingot_run\nassert not {:d} or ingot_run.has_device('cuda')\nfor i in range({}): ingot_run.main([f'--inputs=in{{i}}', "
      "f'--outputs=out{{i}}'])",
      needs_gpu, rounds.size());
  run_command({std::string(triton::python), "-c", script}, folder);
  std::vector<std::pair<std::string, DType>> wanted;
  for (const auto& [name, value] : graph.outputs()) wanted.emplace_back(name, value.dtype());
  std::vector<NamedTensors> outputs;
  outputs.reserve(rounds.size());
  for (size_t i = 0; i < rounds.size(); ++i)
    outputs.push_back(read_tensor_folder(folder / fmt::format("out{}", i), wanted));
  return outputs;
}

void expect_close(const NamedTensors& got, const NamedTensors& want, std::optional<DType> precision,
                  const std::string& where) {
  for (const auto& [name, expected] : want) {
    const OutputCheck check =
        compare_output(name, got.at(name), expected, precision.value_or(expected.dtype()));
    EXPECT_TRUE(check.passed) << name << " " << to_string(expected.type()) << " " << where << ": "
                              << check.detail;
  }
}

}  // namespace

Fill normal(double mean, double deviation) {
  return std::normal_distribution<double>(mean, deviation);
}
Fill uniform(double low, double high) { return std::uniform_real_distribution<double>(low, high); }

Fill integers(int64_t low, int64_t high) {
  return [=](std::mt19937& random) {
    return static_cast<double>(std::uniform_int_distribution(low, high)(random));
  };
}

Fill one_of(const std::vector<double>& values) {
  return [=](std::mt19937& random) { return values[random() % values.size()]; };
}

Fill sometimes(double rare, int period, const Fill& usual) {
  return [=](std::mt19937& random) { return random() % period == 0 ? rare : usual(random); };
}

Tensor random_tensor(const Extents& shape, DType dtype, const Fill& fill, std::mt19937& random) {
  Tensor values(DType::f64, shape);
  for (double& value : values.values<double>()) value = fill(random);
  return values.cast(dtype);
}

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

std::vector<NamedTensors> Cases::draw_inputs(int64_t longest) {
  size_t count = 1;
  for (const auto& [name, sizes] : sizes_) count = std::max(count, sizes.size());
  std::vector<NamedTensors> rounds;
  for (size_t round = 0; round < count; ++round) {
    Sizes sizes;
    for (const auto& [name, list] : sizes_) sizes[name] = list[round % list.size()];
    const auto is_too_long = [&](const auto& size) { return size.second > longest; };
    if (round > 0 && std::ranges::any_of(sizes, is_too_long)) continue;
    NamedTensors& inputs = rounds.emplace_back();
    for (const auto& [name, value] : graph_.inputs())
      inputs.emplace(name, random_tensor(evaluate(value.shape(), sizes), value.dtype(),
                                         fills_.at(name), random_));
  }
  return rounds;
}

void Cases::run(const std::string& wanted_target, std::optional<DType> precision) {
  if (wanted_target == "portable" && !wants_long_tests())
    GTEST_SKIP() << "a long test; NEON and RVV run most of the same code";
  const std::string target = runnable(wanted_target);
  if (const std::string reason = missing_toolchain(target); !reason.empty()) GTEST_SKIP() << reason;
  const TemporaryFolder folder;
  const Artifact artifact = compile(
      graph_, {.target = target, .output = folder.path() / "cases", .precision = precision});
  if (const std::string reason = reason_to_skip(artifact); !reason.empty()) GTEST_SKIP() << reason;

  const DeviceProfile profile = find_target(target);
  // An emulator is a hundred times slower, and Triton's interpreter slower still.
  const bool is_brief = runs_outside(profile) && profile.triton.device != "cuda" && !wants_long_tests();
  const std::vector<NamedTensors> rounds = draw_inputs(is_brief ? 400 : max_size);
  if (profile.backend == DeviceProfile::Backend::triton) {
    const std::vector<NamedTensors> got = run_module(artifact, graph_, rounds);
    for (size_t i = 0; i < rounds.size(); ++i)
      expect_close(got[i], evaluate_reference(graph_, rounds[i]), precision,
                   fmt::format("in run {}", i));
    return;
  }
  // An emulated run has no fences: its runner ends each tensor at a page that cannot be touched.
  std::map<int, Session> sessions;
  for (int round = 0; const NamedTensors& inputs : rounds) {
    const NamedTensors want = evaluate_reference(graph_, inputs);
    for (const int threads : {1, 3}) {
      if (is_brief && threads == (round % 2 == 0 ? 3 : 1)) continue;
      const LoadOptions options{.threads = threads};
      const NamedTensors got =
          runs_outside(profile)
              ? artifact.load(options).run(inputs)
              : run_fenced(sessions.try_emplace(threads, artifact.folder(), options).first->second,
                           inputs, want, threads > 1);
      expect_close(got, want, precision, fmt::format("in round {} on {} threads", round, threads));
    }
    ++round;
  }
}

}  // namespace ingot::test
