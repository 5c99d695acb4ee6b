// Softmax and the norms.
#include "backends/triton/blocks.h"
#include "backends/triton/folds.h"
#include "backends/triton/python_text.h"
#include "backends/triton/write_kernels.h"

namespace ingot::triton {
namespace {

/// Passes over a block of rows, whose elements are `x`. Rows that fit one block are read once.
class Passes {
 public:
  Passes(Kernel& out, const RowTask& task, Block block)
      : out_(out),
        task_(task),
        block_(block),
        row_(out.task_index("row", 1, block.rows, 0, task.rows)) {
    if (provably_le(task.length, block.columns)) whole_ = read("0");
  }

  void read_first(const std::string& name) {
    out_.load(name, task_.input, {{}, row_, out_.block_index("first", "0", 1, 1, task_.length)});
  }

  void fold(const std::string& name, Reduce::Kind kind, const std::string& term) {
    const Fold fold{kind, DType::f32};
    if (whole_) return out_.line("{} = {}", name, fold.along(fold.masked(term, *whole_), 1));
    const std::string running = "running_" + name;
    out_.line("{} = {}", running, fold.start(block_.rows, block_.columns));
    pass([&](const Place& place) {
      out_.line("{} = {}", running, fold.combine(running, fold.masked(term, place)));
    });
    out_.line("{} = {}", name, fold.along(running, 1));
  }

  void finish(const std::string& result) {
    pass([&](const Place& place) {
      out_.line("acc = {}", result);
      out_.sink(task_.sink, "acc", place);
    });
  }

 private:
  Place read(const std::string& start) {
    Place place{{}, row_, out_.block_index("column", start, block_.columns, 1, task_.length)};
    out_.load("x", task_.input, place);
    return place;
  }

  void pass(const std::function<void(const Place&)>& visit) {
    if (whole_) return visit(*whole_);
    const Kernel::Scope loop = out_.loop("start", "0", out_.size(task_.length), block_.columns);
    visit(read("start"));
  }

  Kernel& out_;
  const RowTask& task_;
  Block block_;
  Index row_;
  std::optional<Place> whole_;
};

void write_softmax(Passes& passes, bool is_logarithmic) {
  passes.fold("largest", Reduce::Kind::max, "x");
  passes.fold("total", Reduce::Kind::sum, "tl.exp(x - largest)");
  passes.finish(is_logarithmic ? "x - largest - tl.log(total)" : "tl.exp(x - largest) / total");
}

void write_norm(Kernel& out, Passes& passes, const RowTask& task) {
  const std::string count = scalar(out.size(task.length), DType::f32);
  std::string centred = "x";
  if (task.kind == RowTask::Kind::layer_norm) {
    // Distances from one element are exact where a row is far from 0.
    passes.read_first("origin");
    passes.fold("total", Reduce::Kind::sum, "x - origin");
    out.line("mean = total / {}", count);
    centred = "(x - origin - mean)";
  }
  passes.fold("squares", Reduce::Kind::sum, fmt::format("{0} * {0}", centred));
  out.line("factor = 1 / tl.sqrt_rn(squares / {} + {})", count,
           scalar(python_number(task.epsilon), DType::f32));
  passes.finish(centred + " * factor");
}

}  // namespace

void write_kernels(StepKernels& step, const RowTask& task) {
  std::vector<Access> tensors = task.sink.operands;
  tensors.insert(tensors.end(), {task.input, task.sink.output});
  const Block block = streaming_block(task.rows, task.length, tensors, step.profile,
                                      task.length.range().max < max_size ? max_size : 512);
  step.config = fmt::format("block {}x{}", block.rows, block.columns);
  Kernel& out = step.on_vector_cores(ceil_div(task.rows, block.rows));
  Passes passes(out, task, block);
  if (task.kind == RowTask::Kind::softmax || task.kind == RowTask::Kind::log_softmax)
    write_softmax(passes, task.kind == RowTask::Kind::log_softmax);
  else
    write_norm(out, passes, task);
}

void write_kernels(StepKernels& step, const GroupNormTask& task) {
  write_kernels(step, task.as_rows());
}

}  // namespace ingot::triton
