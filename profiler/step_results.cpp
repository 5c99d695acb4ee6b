#include "profiler/step_results.h"

#include "artifact/bound_call.h"
#include "artifact/outside_run.h"
#include "profiler/sample_inputs.h"

namespace ingot {
namespace {

/// Ends a run whose visitor has seen all that it wants.
struct Enough {};

Tensor from_bytes(std::string_view bytes, DType dtype) {
  Tensor elements(dtype, {std::ssize(bytes) / size_of(dtype)});
  std::ranges::copy(bytes.substr(0, elements.chars().size()), elements.chars().begin());
  return elements;
}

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
    if (manifest_.has_flow) return visit_watched(call, visit);
    for (int step = 0; step < std::ssize(manifest_.steps); ++step) {
      call.run_steps(step, step + 1);
      call.wait();
      const Manifest::Result& place = place_of(step);
      const void* data = place.is_output ? call.output_memory(place.number).data
                                         : session.tools().buffer(session.context(), place.number);
      Tensor memory(place.type.dtype, {byte_count(place) / size_of(place.type.dtype)});
      if (memory.size() > 0)
        session.call(session.tools().copy, memory.bytes().data(), data, memory.bytes().size());
      if (!visit(step, elements_at(place, memory, sizes_))) return;
    }
  }

  void visit_watched(const BoundCall& call, const StepVisitor& visit) const try {
    const Session& session = call.session();
    call.run_watched([&](int step, bool is_done) {
      if (!is_done) return;
      const Manifest::Result& place = place_of(step);
      const ingot_output held =
          session.tools().memory(session.context(), place.is_output, place.number);
      Tensor memory(place.type.dtype,
                    {static_cast<int64_t>(held.capacity) / size_of(place.type.dtype)});
      if (memory.size() > 0)
        session.call(session.tools().copy, memory.bytes().data(), held.data, memory.bytes().size());
      if (!visit(step, elements_at(place, memory, call.sizes()))) throw Enough();
    });
  } catch (const Enough&) {
    return;
  }

  /// The runner's record of each step that it took: its number, the late sizes, and the memory.
  void visit_records(const fs::path& list, const StepVisitor& visit) const {
    const size_t late = manifest_.late_dims.size();
    for (int taken = 0; fs::exists(fmt::format("{}.{}", list.string(), taken)); ++taken) {
      const std::string record = read_file(fmt::format("{}.{}", list.string(), taken));
      const std::string_view head =
          std::string_view(record).substr(0, (1 + late) * sizeof(int64_t));
      const Extents numbers = from_bytes(head, DType::i64).to_vector<int64_t>();
      Sizes sizes = sizes_;
      for (size_t i = 0; i < late; ++i)
        sizes[to_string(manifest_.late_dims[i])] = numbers.at(1 + i);
      const Manifest::Result& place = *manifest_.steps.at(numbers.at(0)).result;
      const Tensor memory =
          from_bytes(std::string_view(record).substr(head.size()), place.type.dtype);
      if (!visit(static_cast<int>(numbers[0]), elements_at(place, memory, sizes))) return;
    }
  }

  void visit_emulated(const StepVisitor& visit) const {
    const TemporaryFolder traces;
    const fs::path list = traces.path() / "steps";
    std::string lines;
    for (const Manifest::Step& step : manifest_.steps) {
      lines += fmt::format("{:d} {} {}\n", step.result->is_output, step.result->number,
                           manifest_.has_flow ? 0 : byte_count(*step.result));
    }
    write_file(list, lines);
    run_outside(folder_, manifest_, inputs_, options_,
                {manifest_.has_flow ? "--watch" : "--trace", list});
    if (manifest_.has_flow) return visit_records(list, visit);
    for (int step = 0; step < std::ssize(manifest_.steps); ++step) {
      const Manifest::Result& place = place_of(step);
      const Tensor memory =
          from_bytes(read_file(fmt::format("{}.{}", list.string(), step)), place.type.dtype);
      if (!visit(step, elements_at(place, memory, sizes_))) return;
    }
  }

  bool is_emulated() const { return runs_outside(manifest_.target); }

 private:
  const Manifest::Result& place_of(int step) const { return *manifest_.steps[step].result; }

  int64_t byte_count(const Manifest::Result& place) const {
    return place.is_output
               ? element_count(manifest_.outputs[place.number].type.shape).evaluate(sizes_) *
                     size_of(place.type.dtype)
               : manifest_.buffers[place.number].bytes.evaluate(sizes_);
  }

  static Tensor elements_at(const Manifest::Result& place, const Tensor& memory,
                            const Sizes& sizes) {
    const Extents shape = evaluate(place.type.shape, sizes);
    Dim first = place.offset, last = place.offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const Dim reach = Dim(place.strides[axis].evaluate(sizes)) * (shape[axis] - 1);
      (reach.value() < 0 ? first : last) += reach;
    }
    if (element_count(shape) > 0 &&
        (first.evaluate(sizes) < 0 || last.evaluate(sizes) >= memory.size()))
      fail("the manifest is damaged: a step's result lies outside its buffer");
    return memory.strided_copy(shape, evaluate(place.strides, sizes), place.offset.evaluate(sizes));
  }

  const fs::path& folder_;
  const NamedTensors& inputs_;
  const LoadOptions& options_;
  const Manifest manifest_ = read_manifest(folder_, options_.max_variant);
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
