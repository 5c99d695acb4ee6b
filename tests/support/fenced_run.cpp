#include "tests/support/fenced_run.h"

#include <sys/mman.h>
#include <unistd.h>

#include <deque>

namespace ingot::test {
namespace {

constexpr std::byte poison{0xff};

/// Whole pages between two guards.
std::shared_ptr<void> guarded_pages(size_t bytes, size_t page) {
  auto* all = static_cast<char*>(
      mmap(nullptr, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  expect(all != MAP_FAILED && mprotect(all + page, bytes, PROT_READ | PROT_WRITE) == 0, "memory");
  return {all + page, [=](void*) { munmap(all, bytes + 2 * page); }};
}

std::shared_ptr<void> device_memory(const Session& session, size_t bytes) {
  void* memory = nullptr;
  session.call(session.tools().allocate, bytes, &memory);
  return {memory, [&session](void* data) { session.tools().release(session.context(), data); }};
}

class FencedTensor {
 public:
  FencedTensor(const Session& session, const Tensor& tensor, bool is_input, Placement placement)
      : session_(session), like_(tensor) {
    constexpr size_t fence = 256;
    const bool is_cpu = session.manifest().target.backend == "cpu";
    const size_t page = getpagesize(), bytes = tensor.bytes().size();
    image_.assign(((bytes + 3 * fence) / page + 1) * page, poison);
    front_ = fence + (placement == Placement::misaligned ? size_of(tensor.dtype()) : 0);
    if (is_cpu && placement == Placement::after_guard) front_ = 0;
    if (is_cpu && placement == Placement::before_guard) front_ = image_.size() - bytes;
    if (is_input) std::ranges::copy(tensor.bytes(), image_.data() + front_);
    memory_ = is_cpu ? guarded_pages(image_.size(), page) : device_memory(session, image_.size());
    session.call(session.tools().copy, memory_.get(), image_.data(), image_.size());
  }

  void* data() const { return static_cast<char*>(memory_.get()) + front_; }

  Tensor read(const std::string& name) {
    session_.call(session_.tools().copy, image_.data(), memory_.get(), image_.size());
    Tensor tensor(like_.dtype(), like_.shape());
    const auto inside = std::span(image_).subspan(front_, tensor.bytes().size());
    std::ranges::copy(inside, tensor.bytes().begin());
    std::ranges::fill(inside, poison);
    if (std::ranges::count(image_, poison) != std::ssize(image_))
      fail("output {} was written outside its bounds", in_quotes(name));
    return tensor;
  }

 private:
  const Session& session_;
  Tensor like_;
  size_t front_;
  std::vector<std::byte> image_;
  std::shared_ptr<void> memory_;
};

/// The library holds such outputs, so they have no fences.
NamedTensors run_held(const Session& session, const std::vector<ingot_input>& inputs) {
  std::vector<ingot_result> held(session.manifest().outputs.size());
  session.call(reinterpret_cast<const ingot_api_2&>(session.api()).run_held, inputs.data(),
               held.data());
  session.call(session.api().wait);
  NamedTensors outputs;
  for (size_t i = 0; const Port& port : session.manifest().outputs) {
    const auto& [data, shape] = held[i++];
    Tensor& output = outputs[port.name] =
        Tensor(port.type.dtype, Extents(shape.dims, shape.dims + shape.rank));
    session.call(session.tools().copy, static_cast<void*>(output.bytes().data()), data,
                 output.bytes().size());
  }
  return outputs;
}

}  // namespace

NamedTensors run_fenced(const Session& session, const NamedTensors& inputs, Placement placement) {
  const Manifest& manifest = session.manifest();
  std::deque<FencedTensor> given, results;
  std::vector<ingot_input> in;
  for (const Manifest::Input& input : manifest.inputs) {
    const Tensor& tensor = inputs.at(input.port.name);
    in.push_back({given.emplace_back(session, tensor, true, placement).data(), tensor.rank(),
                  tensor.shape().data()});
  }
  if (session.tools().late_output()) return run_held(session, in);
  std::vector<ingot_shape> shapes(manifest.outputs.size());
  session.call(session.api().output_shapes, in.data(), shapes.data());
  std::vector<ingot_output> out;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Tensor like(manifest.outputs[i].type.dtype,
                      Extents(shapes[i].dims, shapes[i].dims + shapes[i].rank));
    out.push_back(
        {results.emplace_back(session, like, false, placement).data(), like.bytes().size()});
  }
  session.call(session.api().run, in.data(), out.data());
  session.call(session.api().wait);
  NamedTensors outputs;
  for (size_t i = 0; const Port& port : manifest.outputs)
    outputs.emplace(port.name, results[i++].read(port.name));
  return outputs;
}

}  // namespace ingot::test
