// The C interface, for any device.
#include "runtime/api.h"

#include <string.h>

#include "runtime/float_mode.h"
#include "runtime/heap.h"
#include "runtime/state.h"
#include "runtime/variant.h"

struct ingot_model {
  const ingot::rt::Variant* variant = nullptr;
  ingot::rt::Device* device = nullptr;
  ingot::rt::ArrangedWeights arranged;
  const char* weights = nullptr;
};

struct ingot_context {
  explicit ingot_context(const ingot_model& model)
      : program(*model.variant->program), weights(model.weights) {}

  const ingot::rt::Program& program;
  const char* weights;
  ingot::rt::Executor* executor = nullptr;
  ingot::rt::Shapes shapes{&program};
  void* workspace = nullptr;
  ingot::Index workspace_bytes = 0;
  ingot::rt::Flow flow{&program};
  ingot::rt::State state{&program, flow};
  bool holds_state = false;               ///< See tools.h.
  const ingot_output* outputs = nullptr;  ///< Of the run that is under way.
  ingot_output* spare_outputs = nullptr;  ///< The flow's own, while it has those of a caller.
};

namespace ingot::rt {
namespace {

ingot_status not_null(const void* pointer, const char* what, ingot_error* error) {
  return pointer ? INGOT_OK : report(error, INGOT_INVALID_ARGUMENT, "%s is null", what);
}

/// The caller's struct may be older and shorter, or newer and longer. `Known` begins with `Given`.
template <class Given, class Known>
ingot_status read_options(const Given* given, Known& options, ingot_error* error) {
  constexpr size_t most_bytes = 4096;
  if (!given) return INGOT_OK;
  if (given->size < sizeof given->size || given->size > most_bytes)
    return report(error, INGOT_INVALID_ARGUMENT, "the options' first field must be their sizeof");
  // Each later field takes eight bytes, and a part of one is none.
  const size_t whole = given->size <= sizeof(Given) ? given->size : given->size / 8 * 8;
  const size_t known = whole < sizeof(Known) ? whole : sizeof(Known);
  memcpy(&options, given, known);
  for (size_t at = known; at < given->size; ++at) {
    if (reinterpret_cast<const char*>(given)[at] == 0) continue;
    return report(error, INGOT_INVALID_ARGUMENT,
                  "an option at byte %zu is set, which this library does not know; compile the "
                  "model with a newer ingot",
                  at);
  }
  return INGOT_OK;
}

void close_model(ingot_model* model) {
  if (model && model->device) close_device(model->device);
  destroy(model);
}

ingot_status load(const ingot_model_options_3& options, ingot_model& model, ingot_error* error) {
  INGOT_TRY(choose_variant(options.max_variant, model.variant, error));
  INGOT_TRY(open_device(options.base, model.device, error));
  model.weights = device_weights(*model.device);
  if (model.arranged.arrange(model.variant->weights, model.weights)) return INGOT_OK;
  return report(error, INGOT_OUT_OF_MEMORY, "cannot allocate %lld bytes for the weights",
                static_cast<long long>(model.variant->weights.bytes));
}

ingot_status open_model(const ingot_model_options* given, ingot_model** result,
                        ingot_error* error) {
  INGOT_TRY(not_null(static_cast<void*>(result), "the place for the model", error));
  *result = nullptr;
  ingot_model_options_3 options{};
  INGOT_TRY(read_options(given, options, error));
  auto* model = create<ingot_model>();
  if (!model) return report(error, INGOT_OUT_OF_MEMORY, "no memory for the model");
  const ingot_status status = load(options, *model, error);
  if (status == INGOT_OK)
    *result = model;
  else
    close_model(model);
  return status;
}

void destroy_context(ingot_context* context) {
  if (context && context->workspace) release(*context->executor, context->workspace);
  if (context) {
    context->state.release_memory();
    context->flow.release_cells();
    free_aligned(context->spare_outputs);
  }
  if (context && context->executor) destroy_executor(context->executor);
  destroy(context);
}

ingot_status create_context(ingot_model* model, const ingot_context_options* given,
                            ingot_context** result, ingot_error* error) {
  INGOT_TRY(not_null(static_cast<void*>(result), "the place for the context", error));
  *result = nullptr;
  INGOT_TRY(not_null(model, "the model", error));
  ingot_context_options_2 options{};
  INGOT_TRY(read_options(given, options, error));
  auto* context = create_from<ingot_context>(*model);
  const auto no_memory = [&] {
    return report(error, INGOT_OUT_OF_MEMORY, "no memory for the context");
  };
  ingot_status status = context && context->shapes.is_allocated()
                            ? create_executor(*model->device, &context->program, options.base,
                                              context->executor, error)
                            : no_memory();
  if (context) context->spare_outputs = create<ingot_output>(main_program.of_calls.output_count);
  if (status == INGOT_OK &&
      (!context->flow.prepare(*context->executor, context->shapes, options.seed) ||
       !context->state.prepare(*context->executor) || !context->spare_outputs))
    status = no_memory();
  if (status != INGOT_OK) {
    destroy_context(context);
    return status;
  }
  *result = context;
  return INGOT_OK;
}

const char* late_output() {
  const std::initializer_list<int> late = main_program.late_outputs;
  return late.size() == 0 || *late.begin() >= main_program.of_calls.output_count
             ? nullptr
             : main_program.signature.outputs[*late.begin()].name;
}

ingot_status refuse_late_outputs(ingot_error* error) {
  if (!late_output()) return INGOT_OK;
  return report(
      error, INGOT_INVALID_ARGUMENT,
      "the shape of output '%s' depends on data, so it is known only after a run; call run_held",
      late_output());
}

/// Adds the states to the inputs.
ingot_status bind(ingot_context* context, const ingot_input*& inputs, ingot_error* error) {
  INGOT_TRY(not_null(context, "the context", error));
  if (context->state.count() > 0) INGOT_TRY(context->state.complete(inputs, error));
  return context->shapes.bind(inputs, error);
}

ingot_status output_shapes(ingot_context* context, const ingot_input* inputs, ingot_shape* shapes,
                           ingot_error* error) {
  INGOT_TRY(not_null(context, "the context", error));
  INGOT_TRY(not_null(shapes, "the place for the shapes", error));
  INGOT_TRY(refuse_late_outputs(error));
  INGOT_TRY(bind(context, inputs, error));
  for (int i = 0; i < main_program.of_calls.output_count; ++i)
    shapes[i] = context->shapes.output_shape(i);
  return INGOT_OK;
}

ingot_status make_room(ingot_context* context, const ingot_input*& inputs, ingot_error* error) {
  INGOT_TRY(bind(context, inputs, error));
  Index needed = context->shapes.workspace_bytes();
  if (context->state.count() > 0) {
    INGOT_TRY(context->state.make_room(context->shapes, error));
    // The next run needs a little more.
    constexpr Index slack = 256 << 10;
    if (needed > context->workspace_bytes)
      needed = max(needed + slack, context->workspace_bytes / 2 * 3);
  }
  if (needed <= context->workspace_bytes) return INGOT_OK;
  if (context->workspace) release(*context->executor, context->workspace);
  context->workspace = nullptr;
  context->workspace_bytes = 0;
  INGOT_TRY(allocate(*context->executor, needed, context->workspace, error));
  context->workspace_bytes = needed;
  return INGOT_OK;
}

ingot_status reserve(ingot_context* context, const ingot_input* inputs, ingot_error* error) {
  return make_room(context, inputs, error);
}

ingot_status run_into(ingot_context* context, const ingot_input* inputs,
                      const ingot_output* outputs, int32_t first, int32_t end, ingot_error* error) {
  const Program& program = context->program;
  if (first < 0 || end > program.step_count)
    return report(error, INGOT_INVALID_ARGUMENT, "the model has %d steps", program.step_count);
  if (program.action_count > 0 && (first != 0 || end != program.step_count))
    return report(error, INGOT_INVALID_ARGUMENT, "a model with branches or loops runs only whole");
  const Shapes& shapes = context->shapes;
  INGOT_TRY(shapes.check_memory(inputs, outputs, error));
  const Frame frame{&program,
                    *context->executor,
                    shapes.sizes(),
                    inputs,
                    outputs,
                    context->weights,
                    static_cast<char*>(context->workspace),
                    shapes.offsets()};
  const StandardFloatMode mode;
  context->outputs = outputs;
  INGOT_TRY(begin_run(frame, first == 0 && end > 0, error));
  const ingot_status status = program.action_count == 0 ? execute(frame, first, end, error)
                                                        : context->flow.run(frame, error);
  if (status != INGOT_OK) {
    abandon_run(frame.executor);
    context->state.add_length_to(error);
    return status;
  }
  INGOT_TRY(submit(frame.executor, true, error));
  if (context->state.count() > 0 && !context->holds_state) context->state.commit(shapes);
  return INGOT_OK;
}

/// The outputs of states are the flow's, so for this run the caller's take their places among them.
ingot_status run_with_state(ingot_context* context, const ingot_input* inputs,
                            const ingot_output* outputs, int32_t first, int32_t end,
                            ingot_error* error) {
  INGOT_TRY(not_null(outputs, "the array of outputs", error));
  ingot_output* const all = context->flow.outputs();
  const size_t bytes = main_program.of_calls.output_count * sizeof *all;
  memcpy(context->spare_outputs, all, bytes);
  memcpy(all, outputs, bytes);
  const ingot_status status = run_into(context, inputs, all, first, end, error);
  memcpy(all, context->spare_outputs, bytes);
  return status;
}

ingot_status run_steps(ingot_context* context, const ingot_input* inputs,
                       const ingot_output* outputs, int32_t first, int32_t end,
                       ingot_error* error) {
  INGOT_TRY(refuse_late_outputs(error));
  if (context) context->flow.forget_stop();
  INGOT_TRY(make_room(context, inputs, error));
  return context->state.count() > 0 ? run_with_state(context, inputs, outputs, first, end, error)
                                    : run_into(context, inputs, outputs, first, end, error);
}

ingot_status run_held(ingot_context* context, const ingot_input* inputs, ingot_result* results,
                      ingot_error* error) {
  INGOT_TRY(not_null(results, "the place for the results", error));
  if (context) context->flow.forget_stop();
  INGOT_TRY(make_room(context, inputs, error));
  Flow& flow = context->flow;
  const int count = main_program.of_calls.output_count;
  for (int i = 0; i < count; ++i)
    INGOT_TRY(flow.reserve_output(i, context->shapes.output_bytes(i), error));
  INGOT_TRY(run_into(context, inputs, flow.outputs(), 0, context->program.step_count, error));
  for (int i = 0; i < count; ++i)
    results[i] = {flow.outputs()[i].data, context->shapes.output_shape(i)};
  return INGOT_OK;
}

void stop(ingot_context* context) {
  if (context) context->flow.stop();
}

ingot_status run(ingot_context* context, const ingot_input* inputs, const ingot_output* outputs,
                 ingot_error* error) {
  INGOT_TRY(not_null(context, "the context", error));
  return run_steps(context, inputs, outputs, 0, context->program.step_count, error);
}

ingot_status wait(ingot_context* context, ingot_error* error) {
  INGOT_TRY(not_null(context, "the context", error));
  const ingot_status status = finish(*context->executor, error);
  context->state.settle(status != INGOT_OK, error);
  if (status != INGOT_OK) context->state.add_length_to(error);
  return status;
}

// These wait first, since the runs that are enqueued may yet fail and be undone.

ingot_status reserve_state(ingot_context* context, int64_t positions, ingot_error* error) {
  INGOT_TRY(wait(context, error));
  return context->state.reserve(positions, error);
}

ingot_status get_state(ingot_context* context, const ingot_output* states, ingot_error* error) {
  INGOT_TRY(wait(context, error));
  if (context->state.count() > 0) INGOT_TRY(not_null(states, "the array of states", error));
  return context->state.get(states, error);
}

ingot_status set_state(ingot_context* context, const ingot_input* states, ingot_error* error) {
  INGOT_TRY(wait(context, error));
  if (context->state.count() > 0) INGOT_TRY(not_null(states, "the array of states", error));
  return context->state.set(states, error);
}

ingot_status state_shapes(ingot_context* context, ingot_shape* shapes, ingot_error* error) {
  INGOT_TRY(wait(context, error));
  if (context->state.count() > 0) INGOT_TRY(not_null(shapes, "the place for the shapes", error));
  for (int i = 0; i < context->state.count(); ++i) shapes[i] = context->state.shape(i);
  return INGOT_OK;
}

ingot_status next_state(ingot_context* context, int32_t number, ingot_shape* shape, void* to,
                        ingot_error* error) {
  *shape = context->shapes.output_shape(main_program.of_calls.output_count + number);
  return to ? context->state.get_next(number, *shape, to, error) : INGOT_OK;
}

void* buffer(ingot_context* context, int32_t number) {
  if (number < 0 || number >= context->program.buffer_count || !context->workspace) return nullptr;
  return static_cast<char*>(context->workspace) + context->shapes.offsets()[number];
}

ingot_output memory(ingot_context* context, bool is_output, int32_t number) {
  if (is_output) return context->outputs[number];
  const BufferInfo& info = context->program.buffers[number];
  if (info.cell >= 0) return context->flow.cell(info.cell);
  return {buffer(context, number), static_cast<size_t>(context->shapes.byte_count(info.bytes))};
}

constexpr ingot_tools tools{
    sizeof(ingot_tools),
    [](ingot_context* context, size_t bytes, void** memory, ingot_error* error) {
      return allocate(*context->executor, bytes, *memory, error);
    },
    [](ingot_context* context, void* memory) { release(*context->executor, memory); },
    [](ingot_context* context, void* to, const void* from, size_t bytes, ingot_error* error) {
      return copy(*context->executor, to, from, bytes, error);
    },
    [](ingot_context* context, ingot_error* error) {
      return start_timer(*context->executor, error);
    },
    [](ingot_context* context, double* microseconds, ingot_error* error) {
      return stop_timer(*context->executor, *microseconds, error);
    },
    run_steps,
    buffer,
    [] { return main_program.constant_inputs; },
    [](ingot_context* context, ingot_watcher watcher, void* user) {
      context->flow.watch(watcher, user);
    },
    [](ingot_context* context, int32_t* count) {
      *count = context->program.late_count;
      return context->shapes.sizes() + context->program.symbol_count - *count;
    },
    memory,
    late_output,
    [](ingot_context* context) { context->holds_state = true; },
    next_state,
};

constexpr ingot_api_3 without_variants{
    {{sizeof(ingot_api_4), &main_program.of_calls, open_model, close_model, create_context,
      destroy_context, output_shapes, reserve, run, wait, &tools},
     sizeof(ingot_model_options_3),
     sizeof(ingot_context_options_2),
     run_held,
     stop},
    &main_program.of_states,
    [](ingot_context* context) {
      if (context) context->state.reset();
    },
    [](ingot_context* context, int64_t positions, ingot_error* error) {
      INGOT_TRY(not_null(context, "the context", error));
      return context->state.rewind(positions, error);
    },
    reserve_state,
    [](ingot_context* context) { return context ? context->state.length() : 0; },
    state_shapes,
    get_state,
    set_state};

}  // namespace

constexpr ingot_api_4 api{
    without_variants, [](const ingot_model* model) { return model ? model->variant->name : ""; }};

}  // namespace ingot::rt
