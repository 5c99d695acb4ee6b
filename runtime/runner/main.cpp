// Runs, checks and times a model's library where ingot is not: on a board, or in an emulator.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>

#include "runtime/runner/host.h"
#include "runtime/system.h"
#include "runtime/tensor_files.h"
#include "runtime/tolerance.h"
#include "runtime/tools.h"

namespace ingot::runner {
namespace {

constexpr const char* usage = R"(usage: runner LIBRARY --inputs FOLDER [OPTION]...
  --inputs FOLDER    One NAME.npy per input
  --outputs FOLDER   Write one NAME.npy per output
  --expected FOLDER  Compare the outputs with these; a difference gives status 1
  --tolerance T      Allow T * (|want| + max |want|) (default: as `ingot verify` does)
  --seconds S        Time calls for this long
  --threads N        (default: one per core)
  --seed N           Of the model's random numbers (default: 0)
  --max-variant NAME Of a library for a family: the last that it may choose
)";

struct Options {
  std::string library, inputs, outputs, expected, trace, watch, max_variant;
  double tolerance = -1, seconds = 0, threads = 0;  // A negative tolerance goes by the type.
  uint64_t seed = 0;
};

bool parse_number(const char* text, double& number) {
  char* end = nullptr;
  number = strtod(text, &end);
  return end != text && *end == 0 && number >= 0 && number <= 1e6;
}

bool parse_option(const std::string& flag, const char* value, Options& options) {
  if (flag == "--tolerance") return parse_number(value, options.tolerance);
  if (flag == "--seconds") return parse_number(value, options.seconds);
  if (flag == "--threads")
    return parse_number(value, options.threads) && fmod(options.threads, 1) == 0;
  if (char* end = nullptr; flag == "--seed") {
    options.seed = strtoull(value, &end, 10);
    return end != value && *end == 0;
  }
  if (flag == "--max-variant") return !(options.max_variant = value).empty();
  if (flag == "--watch") return !(options.watch = value).empty();
  if (flag == "--inputs") return !(options.inputs = value).empty();
  if (flag == "--outputs") return !(options.outputs = value).empty();
  if (flag == "--trace") return !(options.trace = value).empty();
  return flag == "--expected" && !(options.expected = value).empty();
}

/// The library libNAME.so has the function NAME_api.
const ingot_api& open_library(const std::string& path) {
  const std::string file = path.substr(path.find_last_of("/\\") + 1);
  const bool has_name = file.starts_with(library_prefix) && file.ends_with(library_suffix);
  const std::string name =
      has_name ? file.substr(library_prefix.size(),
                             file.size() - library_prefix.size() - library_suffix.size())
               : "";
  const auto table = reinterpret_cast<const ingot_api* (*)(uint32_t)>(
      find_symbol(file == path ? "./" + path : path, name + "_api"));
  if (!table) quit("%s is no model's library, or has been renamed", path.c_str());
  return *table(1);
}

/// Each with a slash in front.
std::vector<std::string> files_of(const ingot_tensor_info* tensors, int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = tensors[i].name;
  auto files = tensor_file_names(names);
  for (std::string& name : names) name = '/' + files[name];
  return names;
}

void refuse_values_for_constants(const ingot_tools& tools, const std::string& folder,
                                 const std::vector<std::string>& input_files) {
  if (tools.size <= offsetof(ingot_tools, constant_inputs)) return;
  for (const char* const* name = tools.constant_inputs(); *name; ++name) {
    const std::string file = '/' + tensor_file_name(*name);
    if (access((folder + file).c_str(), F_OK) == 0 && std::ranges::count(input_files, file) == 0)
      quit("%s: input '%s' has an initializer, so it takes no value", (folder + file).c_str(),
           *name);
  }
}

class Call {
 public:
  Call(const ingot_api& api, const Options& options) : api_(api) {
    ingot_model* model = nullptr;
    const ingot_context_options_2 wishes{
        {sizeof wishes, static_cast<int>(options.threads), nullptr}, options.seed};
    const ingot_model_options_3 cap{
        {{sizeof cap, 0}, nullptr},
        options.max_variant.empty() ? nullptr : options.max_variant.c_str()};
    check(api.open(&cap.base.base, &model, &error_));
    if (options.seconds > 0 && api.size >= sizeof(ingot_api_4))
      printf("variant %s\n", reinterpret_cast<const ingot_api_4&>(api).variant(model));
    check(api.create_context(model, &wishes.base, &context_, &error_));

    const ingot_signature& signature = *api.signature;
    const std::vector<std::string> files = files_of(signature.inputs, signature.input_count);
    refuse_values_for_constants(*api.tools, options.inputs, files);
    given_.reserve(signature.input_count);
    for (int i = 0; i < signature.input_count; ++i) {
      const Array& x = given_.emplace_back(
          read_npy(options.inputs + files[i], dtype_number(signature.inputs[i])));
      inputs_.push_back({x.data, static_cast<int32_t>(x.shape.size()), x.shape.data()});
    }
    if (states().input_count > 0) start_state(options.inputs);
    if (api.tools->size > offsetof(ingot_tools, late_output) && api.tools->late_output()) {
      held_.resize(signature.output_count);
      return;
    }
    std::vector<ingot_shape> shapes(signature.output_count);
    check(api.output_shapes(context_, inputs_.data(), shapes.data(), &error_));
    for (int i = 0; i < signature.output_count; ++i) {
      const Array& y =
          results_.emplace_back(dtype_number(signature.outputs[i]),
                                std::vector(shapes[i].dims, shapes[i].dims + shapes[i].rank));
      outputs_.push_back({y.data, y.bytes});
    }
  }

  void run() {
    if (held_.empty()) return check(api_.run(context_, inputs_.data(), outputs_.data(), &error_));
    check(reinterpret_cast<const ingot_api_2&>(api_).run_held(context_, inputs_.data(),
                                                              held_.data(), &error_));
  }

  const ingot_signature& states() const {
    static constexpr ingot_signature none{};
    return api_.size < sizeof(ingot_api_3) ? none
                                           : *reinterpret_cast<const ingot_api_3&>(api_).states;
  }

  /// Those of the states come last.
  Array result(int i) {
    if (const int state = i - api_.signature->output_count; state >= 0) {
      ingot_shape shape;
      check(api_.tools->next_state(context_, state, &shape, nullptr, &error_));
      const Array next(dtype_number(states().outputs[state]),
                       {shape.dims, shape.dims + shape.rank});
      check(api_.tools->next_state(context_, state, &shape, next.data, &error_));
      return next;
    }
    if (held_.empty()) return results_[i];
    const ingot_shape& shape = held_[i].shape;
    const Array copy(dtype_number(api_.signature->outputs[i]),
                     {shape.dims, shape.dims + shape.rank});
    if (copy.bytes > 0) memcpy(copy.data, held_[i].data, copy.bytes);
    return copy;
  }

  /// Like `trace`, for a model with flow. FILE.N is of the Nth step that the run takes, and begins
  /// with that step's number and the late sizes.
  void watch(const std::string& path) {
    struct Watch {
      Call& call;
      std::string path;
      std::vector<std::pair<int, int>> places{};
      int taken = 0;
    } state{*this, path};
    FILE* list = fopen(path.c_str(), "r");
    if (!list) quit("cannot read %s", path.c_str());
    for (int is_output = 0, number = 0; fscanf(list, "%d %d %*d", &is_output, &number) == 2;)
      state.places.emplace_back(is_output, number);
    fclose(list);
    const auto record = [](void* user, int32_t step, bool is_done) {
      auto& [call, path, places, taken] = *static_cast<Watch*>(user);
      if (is_done) call.write_record(path + '.' + std::to_string(taken++), step, places.at(step));
    };
    api_.tools->watch(context_, record, &state);
    run();
    api_.tools->watch(context_, nullptr, nullptr);
  }

  /// For ingot itself. Line N of the file names the memory that step N writes: whether it is an
  /// output, its number and its bytes. What it holds after that step goes into FILE.N.
  void trace(const std::string& path) {
    FILE* list = fopen(path.c_str(), "r");
    if (!list) quit("cannot read %s", path.c_str());
    int is_output = 0, number = 0;
    size_t bytes = 0;
    for (int step = 0; fscanf(list, "%d %d %zu", &is_output, &number, &bytes) == 3; ++step) {
      check(api_.tools->run_steps(context_, inputs_.data(), outputs_.data(), step, step + 1,
                                  &error_));
      const void* data = !is_output ? api_.tools->buffer(context_, number)
                         : number < std::ssize(outputs_)
                             ? outputs_[number].data
                             : api_.tools->memory(context_, true, number).data;
      FILE* copy = fopen((path + '.' + std::to_string(step)).c_str(), "wb");
      if (!copy || fwrite(data, 1, bytes, copy) != bytes || fclose(copy) != 0)
        quit("cannot write beside %s", path.c_str());
    }
    fclose(list);
  }

 private:
  /// Each run starts from the state in the folder, or without one from the first.
  void start_state(const std::string& folder) {
    api_.tools->hold_state(context_);
    const std::vector<std::string> files = files_of(states().inputs, states().input_count);
    if (access((folder + files.front()).c_str(), F_OK) != 0) return;
    std::vector<Array> arrays;
    std::vector<ingot_input> all;
    arrays.reserve(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      const Array& x =
          arrays.emplace_back(read_npy(folder + files[i], dtype_number(states().inputs[i])));
      all.push_back({x.data, static_cast<int32_t>(x.shape.size()), x.shape.data()});
    }
    check(reinterpret_cast<const ingot_api_3&>(api_).set_state(context_, all.data(), &error_));
  }

  void write_record(const std::string& path, int64_t step, std::pair<int, int> place) const {
    int32_t count = 0;
    const int64_t* sizes = api_.tools->late_sizes(context_, &count);
    const ingot_output memory = api_.tools->memory(context_, place.first != 0, place.second);
    FILE* file = fopen(path.c_str(), "wb");
    if (!file) quit("cannot write %s", path.c_str());
    fwrite(&step, sizeof step, 1, file);
    fwrite(sizes, sizeof *sizes, count, file);
    if (memory.data) fwrite(memory.data, 1, memory.capacity, file);
    if (ferror(file) != 0 || fclose(file) != 0) quit("cannot write %s", path.c_str());
  }

  void check(ingot_status status) const {
    if (status != INGOT_OK) quit("%s", error_.message);
  }

  const ingot_api& api_;
  ingot_error error_{};
  ingot_context* context_ = nullptr;
  std::vector<Array> given_, results_;
  std::vector<ingot_input> inputs_;
  std::vector<ingot_output> outputs_;
  std::vector<ingot_result> held_;
};

rt::Differences compare(const Array& got, const Array& want, double share) {
  const rt::Tolerance tolerance =
      share < 0 ? rt::tolerance_of(want.dtype) : rt::Tolerance{share, share};
  if (want.holds_floats()) {
    return rt::compare_floats(
        want.count, [&](size_t i) { return got.float_at(i); },
        [&](size_t i) { return want.float_at(i); }, tolerance);
  }
  return rt::compare_integers(
      want.count, [&](size_t i) { return got.integer_at(i); },
      [&](size_t i) { return want.integer_at(i); }, tolerance);
}

bool check_output(const char* name, const std::string& file, const Array& got,
                  const Options& options) {
  const Array want = read_npy(options.expected + file, got.dtype);
  if (got.shape != want.shape) {
    printf("FAIL %s: the shapes differ\n", name);
    return false;
  }
  const rt::Differences found = compare(got, want, options.tolerance);
  printf("%s %s: %zu of %zu differ", found.is_tolerated ? "ok  " : "FAIL", name, found.count,
         want.count);
  if (found.count == 0 && !found.is_tolerated)
    printf(", but the relative L2 error is %.3g", found.relative_l2);
  printf("\n");
  return found.is_tolerated;
}

void time_calls(Call& call, double seconds) {
  constexpr size_t least_samples = 3;
  std::vector<double> times;
  for (double total = 0; total < seconds * 1e6 || times.size() < least_samples;) {
    const double start = rt::now_microseconds();
    call.run();
    total += times.emplace_back(rt::now_microseconds() - start);
  }
  std::ranges::sort(times);
  printf("median %.1f us (fastest %.1f us, %zu samples)\n", times[times.size() / 2], times.front(),
         times.size());
}

bool run(const Options& options) {
  const ingot_api& api = open_library(options.library);
  Call call(api, options);
  if (!options.watch.empty())
    call.watch(options.watch);
  else if (options.trace.empty())
    call.run();
  else
    call.trace(options.trace);
  if (!options.outputs.empty()) make_folder(options.outputs);
  // The outputs of the states follow the others in memory.
  const int count = api.signature->output_count + call.states().output_count;
  const auto files = files_of(api.signature->outputs, count);
  bool passed = true;
  for (int i = 0; i < count; ++i) {
    const char* name = api.signature->outputs[i].name;
    if (!options.expected.empty()) passed &= check_output(name, files[i], call.result(i), options);
    if (!options.outputs.empty()) write_npy(options.outputs + files[i], call.result(i));
  }
  if (options.seconds > 0) time_calls(call, options.seconds);
  return passed;
}

}  // namespace
}  // namespace ingot::runner

int main(int count, char** words) {
  ingot::runner::Options options;
  bool is_valid = count % 2 == 0;
  for (int i = 2; is_valid && i < count; i += 2)
    is_valid = parse_option(words[i], words[i + 1], options);
  if (!is_valid || options.inputs.empty()) {
    fputs(ingot::runner::usage, stderr);
    return 2;
  }
  options.library = words[1];
  return run(options) ? 0 : 1;
}
