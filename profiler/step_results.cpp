#include "profiler/step_results.h"

#include "artifact/bound_call.h"
#include "artifact/outside_run.h"
#include "profiler/sample_inputs.h"

namespace ingot {
namespace {

class StepReader {
 public:
  StepReader(const Artifact& artifact, const NamedTensors& inputs, const LoadOptions& options)
      : folder_(artifact.folder()), inputs_(inputs), options_(options) {
    if (const auto runner = outside_runner(manifest_.target); runner && !runner->is_native)
      fail("a module that runs {} does not run step by step", runner->manner);
    if (!std::ranges::all_of(manifest_.steps, [](const auto& step) { return bool{step.result}; }))
      fail("the manifest does not say where the steps leave their results; compile again");
  }

  void visit_loaded(const StepVisitor& visit) const {
    const Session session(folder_, options_);
    const BoundCall call(session, inputs_);
    for (int step = 0; step < std::ssize(manifest_.steps); ++step) {
      call.run_steps(step, step + 1);
      call.wait();
      const Manifest::Result& place = place_of(step);
      const void* data = place.is_output ? call.output_memory(place.number)
                                         : session.tools().buffer(session.context(), place.number);
      Tensor memory(place.type.dtype, {byte_count(place) / size_of(place.type.dtype)});
      if (memory.size() > 0)
        session.call(session.tools().copy, memory.bytes().data(), data, memory.bytes().size());
      if (!visit(step, elements_at(place, memory))) return;
    }
  }

  void visit_emulated(const StepVisitor& visit) const {
    const TemporaryFolder traces;
    const fs::path list = traces.path() / "steps";
    std::string lines;
    for (const Manifest::Step& step : manifest_.steps) {
      lines += fmt::format("{:d} {} {}\n", step.result->is_output, step.result->number,
                           byte_count(*step.result));
    }
    write_file(list, lines);
    run_outside(folder_, manifest_, inputs_, options_, {"--trace", list});
    for (int step = 0; step < std::ssize(manifest_.steps); ++step) {
      const Manifest::Result& place = place_of(step);
      const std::string bytes = read_file(fmt::format("{}.{}", list.string(), step));
      Tensor memory(place.type.dtype, {std::ssize(bytes) / size_of(place.type.dtype)});
      std::ranges::copy(std::as_bytes(std::span(bytes)), memory.bytes().begin());
      if (!visit(step, elements_at(place, memory))) return;
    }
  }

  bool is_emulated() const { return runs_outside(manifest_.target); }

 private:
  const Manifest::Result& place_of(int step) const { return *manifest_.steps[step].result; }

  int64_t byte_count(const Manifest::Result& place) const {
    return place.is_output ? manifest_.outputs[place.number].bytes(sizes_)
                           : manifest_.buffers[place.number].bytes.evaluate(sizes_);
  }

  Tensor elements_at(const Manifest::Result& place, const Tensor& memory) const {
    const Extents shape = evaluate(place.type.shape, sizes_);
    Dim first = place.offset, last = place.offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const Dim reach = Dim(place.strides[axis].evaluate(sizes_)) * (shape[axis] - 1);
      (reach.value() < 0 ? first : last) += reach;
    }
    if (element_count(shape) > 0 &&
        (first.evaluate(sizes_) < 0 || last.evaluate(sizes_) >= memory.size()))
      fail("the manifest is damaged: a step's result lies outside its buffer");
    return memory.strided_copy(shape, evaluate(place.strides, sizes_),
                               place.offset.evaluate(sizes_));
  }

  const fs::path& folder_;
  const NamedTensors& inputs_;
  const LoadOptions& options_;
  const Manifest manifest_ = read_manifest(folder_);
  const Sizes sizes_ = sizes_of(manifest_, inputs_);
};

}  // namespace

void visit_step_results(const Artifact& artifact, const NamedTensors& inputs,
                        const LoadOptions& options, const StepVisitor& visit) {
  const StepReader reader(artifact, inputs, options);
  if (reader.is_emulated())
    reader.visit_emulated(visit);
  else
    reader.visit_loaded(visit);
}

std::string step_label(const Manifest& manifest, int step) {
  const Manifest::Step& summary = manifest.steps.at(step);
  std::vector<std::string> nodes;
  std::ranges::transform(summary.origins, std::back_inserter(nodes), in_quotes);
  std::string label = fmt::format("step {}, kernel {}", step, printable(summary.kernel));
  if (!nodes.empty())
    label += fmt::format(", of the node{} {}", nodes.size() > 1 ? "s" : "", fmt::join(nodes, ", "));
  return label;
}

}  // namespace ingot
