#include "profiler/tuning/trial_model.h"

#include <cmath>

#include "artifact/build/build.h"
#include "profiler/sample_inputs.h"
#include "profiler/tolerance.h"

namespace ingot {
namespace {

std::string selector_name(size_t search) { return fmt::format("ingot_candidate_{}", search); }

Sizes with_selectors(Sizes symbols, size_t searches) {
  for (size_t i = 0; i < searches; ++i) symbols[selector_name(i)] = 0;
  return symbols;
}

/// The offsets of all elements of an access.
std::vector<int64_t> offsets_of(const Access& access, const Sizes& symbols) {
  std::vector<int64_t> offsets{access.offset.evaluate(symbols)};
  for (const IndexMap* map : {&access.batches, &access.rows, &access.columns}) {
    for (const IndexMap::Axis& axis : map->axes) {
      const int64_t size = axis.size.evaluate(symbols), stride = axis.stride.evaluate(symbols);
      std::vector<int64_t> finer;
      finer.reserve(offsets.size() * size);
      for (const int64_t offset : offsets) {
        for (int64_t i = 0; i < size; ++i) finer.push_back(offset + i * stride);
      }
      offsets = std::move(finer);
    }
  }
  return offsets;
}

Tensor picked(const Tensor& buffer, const std::vector<int64_t>& offsets) {
  Tensor result(buffer.dtype(), {std::ssize(offsets)});
  visit_storage(buffer.dtype(), [&]<class T>(T) {
    std::ranges::transform(offsets, result.values<T>().begin(),
                           [from = buffer.values<T>()](int64_t offset) { return from[offset]; });
  });
  return result;
}

}  // namespace

TrialModel::TrialModel(Graph graph, const DeviceProfile& target,
                       const std::vector<Search>& searches, const fs::path& folder, bool is_built)
    : folder_(folder), searches_(searches) {
  for (size_t i = 0; i < searches.size(); ++i)
    graph.input(selector_name(i), {graph.dim(selector_name(i)), 0});
  Plan plan = make_plan(graph, target);
  for (size_t i = 0; i < searches.size(); ++i) {
    for (int64_t number = 1; const Candidate& candidate : searches[i].candidates) {
      for (const int step : searches[i].steps)
        plan.steps[step].choices.push_back(
            {graph.dim(selector_name(i)), {number, number}, candidate.config});
      ++number;
    }
  }
  const EmitOptions options{.name = "trials"};
  emitted_ = emit(std::move(plan), target, options);
  if (is_built) return;
  build_artifact(emitted_, target, options, folder);
  write_file(folder / Manifest::file_name,
             to_json(describe_artifact(options.name, graph, emitted_, target)));
}

TrialRun::TrialRun(const TrialModel& model, const Session& session, const Sizes& symbols)
    : model_(model),
      session_(session),
      symbols_(with_selectors(symbols, model.searches().size())),
      call_(session, sample_inputs(session.manifest(), symbols_)) {
  constexpr double least_sample_microseconds = 200;
  constexpr int gpu_repeats = 10;
  const Selection untuned = only(0, untuned_candidate);
  time_model(untuned);
  microseconds_ = time_model(untuned);
  call_.wait();
  repeats_ = std::max(static_cast<int>(std::ceil(least_sample_microseconds / (microseconds_ + 1))),
                      session.is_queued() ? gpu_repeats : 1);
}

Selection TrialRun::only(int search, int candidate) const {
  Selection selection(model_.searches().size(), untuned_candidate);
  selection[search] = candidate;
  return selection;
}

void TrialRun::select(const Selection& selection) {
  const size_t first = session_.manifest().call_inputs().size() - selection.size();
  for (size_t i = 0; i < selection.size(); ++i)
    call_.resize_empty_input(first + i, 0, selection[i] + 1);
  call_.run_steps(0, 0);  // Binds the new shapes outside any timing.
}

template <class Work>
double TrialRun::timed(Work work) const {
  session_.start_timer();
  work();
  return session_.stop_timer();
}

void TrialRun::prepare_checks(int search) {
  const Emitted& emitted = model_.emitted();
  const int step = model_.searches()[search].steps.front();
  const Access& output = output_of(emitted.plan.steps[step].task);
  const Buffer& buffer = emitted.plan.buffers[output.buffer];
  select(only(search, untuned_candidate));
  call_.run_steps(0, step);
  call_.wait();

  memory_ =
      buffer.kind == Buffer::Kind::output
          ? call_.output_memory(buffer.port).data
          : session_.tools().buffer(session_.context(), emitted.memory.slot_of.at(output.buffer));
  written_ = offsets_of(output, symbols_);
  poisoned_ = Tensor(buffer.dtype, {buffer.count.evaluate(symbols_)});
  const std::span<std::byte> bytes = poisoned_.bytes();
  session_.call(session_.tools().copy, bytes.data(), memory_, bytes.size());
  const int64_t element = size_of(buffer.dtype);
  for (const int64_t offset : written_)
    std::ranges::fill(bytes.subspan(offset * element, element), std::byte{0xff});
  expected_ = run_step_alone(search, untuned_candidate);
}

Tensor TrialRun::run_step_alone(int search, int candidate) {
  const int step = model_.searches()[search].steps.front();
  Tensor result(poisoned_.dtype(), poisoned_.shape());
  select(only(search, candidate));
  session_.call(session_.tools().copy, memory_, poisoned_.bytes().data(), poisoned_.bytes().size());
  call_.run_steps(step, step + 1);
  call_.wait();
  session_.call(session_.tools().copy, result.bytes().data(), memory_, result.bytes().size());
  return result;
}

std::string TrialRun::check(int search, int candidate) {
  const Tensor got = run_step_alone(search, candidate);
  if (got == expected_) return "";
  // With TF32, some candidates round their operands and some do not.
  const bool may_round = got.dtype() == DType::f32 && session_.manifest().target.uses_tf32;
  const OutputCheck result = compare_output("", picked(got, written_), picked(expected_, written_),
                                            may_round ? DType::f16 : got.dtype());
  return result.passed ? "" : "wrong answer: " + result.detail;
}

double TrialRun::time_model(const Selection& selection) {
  select(selection);
  if (repeats_ > 1) call_.run();  // On a GPU this builds the graph.
  return timed([&] {
           for (int i = 0; i < repeats_; ++i) call_.run();
         }) /
         repeats_;
}

std::vector<double> TrialRun::time_steps(const Selection& selection,
                                         const std::vector<int>& wanted) {
  std::vector<double> times =
      session_.is_queued() ? std::vector<double>(selection.size()) : time_in_sequence(selection);
  for (size_t i = 0; session_.is_queued() && i < wanted.size(); ++i)
    times[wanted[i]] = time_by_difference(wanted[i], selection[wanted[i]]);
  return times;
}

/// A CPU has a fine clock, so one pass over the model times a candidate of every search.
std::vector<double> TrialRun::time_in_sequence(const Selection& selection) {
  const std::vector<Search>& searches = model_.searches();
  std::vector<int> search_of(session_.manifest().steps.size(), -1);
  for (int i = 0; i < std::ssize(searches); ++i) {
    for (const int step : searches[i].steps) search_of[step] = i;
  }
  select(selection);
  if (repeats_ > 1) call_.run();
  std::vector<double> times(searches.size());
  for (int repeat = 0; repeat < repeats_; ++repeat) {
    for (int step = 0; step < std::ssize(search_of); ++step) {
      const double time = timed([&] { call_.run_steps(step, step + 1); });
      if (const int i = search_of[step]; i >= 0)
        times[i] += time / static_cast<double>(searches[i].steps.size()) / repeats_;
    }
  }
  return times;
}

/// A GPU's kernels overlap, so a candidate counts by what it does to the whole run.
double TrialRun::time_by_difference(int search, int candidate) {
  const std::vector<int>& steps = model_.searches()[search].steps;
  if (!step_microseconds_.contains(search)) {
    select(only(search, untuned_candidate));
    const auto run_step = [&] {
      for (int i = 0; i < repeats_; ++i) call_.run_steps(steps.front(), steps.front() + 1);
    };
    step_microseconds_[search] =
        std::min({timed(run_step), timed(run_step), timed(run_step)}) / repeats_;
  }
  const double alone = step_microseconds_.at(search);
  const double change =
      time_model(only(search, candidate)) - time_model(only(search, untuned_candidate));
  return std::max(alone + change / static_cast<double>(steps.size()), alone / 100);
}

}  // namespace ingot
