// Runs a model of f32[n, 64] to f32[n, 16] on eight threads, each with a context of its own and
// changing shapes. Fails if a result has other bits than one thread gives, or if the heap grows.
//
//   many_contexts RUNS THREADS_PER_CONTEXT
#include <malloc.h>

#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "model.h"

namespace {

constexpr int thread_count = 8;
constexpr int64_t sizes[] = {1, 7, 0, 2, 33, 5, 16, 3, 600, 4, 9};
constexpr int size_count = std::size(sizes), most_rows = 600, in_width = 64, out_width = 16;

void check(ingot_status status, const ingot_error& error) {
  if (status == INGOT_OK) return;
  std::puts(error.message);
  std::exit(1);
}

class Caller {
 public:
  Caller(ingot_model* model, int threads) : x_(most_rows * in_width), y_(most_rows * out_width) {
    const ingot_context_options options{sizeof options, threads, nullptr};
    check(model_create_context(model, &options, &context_, &error_), error_);
    for (size_t i = 0; i < x_.size(); ++i) x_[i] = static_cast<float>(i * 7919 % 201) / 100 - 1;
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { model_destroy_context(context_); }

  const std::vector<float>& run(int64_t rows) {
    const int64_t shape[] = {rows, in_width};
    const ingot_input input{x_.data(), 2, shape};
    const ingot_output output{y_.data(), y_.size() * sizeof(float)};
    y_[0] = -1;
    check(model_run(context_, &input, &output, &error_), error_);
    return y_;
  }

 private:
  ingot_context* context_ = nullptr;
  ingot_error error_{};
  std::vector<float> x_, y_;
};

size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

}  // namespace

int main(int /*count*/, char** words) {
  const int runs_each = std::atoi(words[1]) / thread_count, threads = std::atoi(words[2]);
  ingot_model* model = nullptr;
  ingot_error error;
  check(model_open(nullptr, &model, &error), error);
  std::vector<std::vector<float>> expected;
  for (const int64_t rows : sizes) expected.push_back(Caller(model, threads).run(rows));

  std::atomic<int> wrong = 0;
  size_t heaps[2] = {}, stops = 0;
  std::barrier all_have_stopped(thread_count, [&]() noexcept { heaps[stops++] = heap_bytes(); });
  const auto work = [&](int first) {
    Caller caller(model, threads);
    caller.run(most_rows);
    all_have_stopped.arrive_and_wait();
    for (int run = 0; run < runs_each; ++run) {
      const int i = (first + run * (first + 1)) % size_count;
      const size_t bytes = sizes[i] * out_width * sizeof(float);
      wrong += std::memcmp(caller.run(sizes[i]).data(), expected[i].data(), bytes) != 0 ? 1 : 0;
    }
    all_have_stopped.arrive_and_wait();
  };
  {
    std::jthread callers[thread_count];
    for (int i = 0; i < thread_count; ++i) callers[i] = std::jthread(work, i);
  }
  model_close(model);
  std::printf("%d wrong; the heap grew by %zd bytes\n", wrong.load(), heaps[1] - heaps[0]);
  return wrong == 0 && heaps[1] == heaps[0] ? 0 : 1;
}
