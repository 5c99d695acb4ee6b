#include "profiler/step_work.h"

namespace ingot {

std::vector<StepWork> work_of_steps(const BoundCall& call) {
  const Manifest& manifest = call.session().manifest();
  std::vector<StepWork> steps(manifest.steps.size());
  const auto count = [&](int number, const Sizes& sizes) {
    const Manifest::Step& step = manifest.steps.at(number);
    StepWork& work = steps[number];
    work.flops += static_cast<double>(step.flops.evaluate(sizes));
    work.bytes += static_cast<double>(step.bytes.evaluate(sizes));
    work.product = evaluate(step.product, sizes);
    ++work.times_taken;
  };
  if (manifest.has_flow) {
    call.run_watched([&](int step, bool is_done) {
      if (is_done) count(step, call.sizes());
    });
  } else {
    const Sizes sizes = call.sizes();
    for (int step = 0; step < std::ssize(steps); ++step) count(step, sizes);
  }
  return steps;
}

}  // namespace ingot
