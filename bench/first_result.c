/* A whole process around one run of a model, with either engine loaded the same way:

     first_result ingot|onnxruntime LIBRARY MODEL THREADS INPUT_COUNT OUTPUT_COUNT TENSOR...

   A TENSOR is NAME FILE BYTES ONNX_ELEMENT_TYPE RANK SIZE..., and its file holds raw elements.
   It prints a line once the outputs are in memory. Then it runs again, writes the outputs, and
   prints /proc/self/status. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/interface.h"

enum { most_tensors = 256 };

typedef struct {
  const char *name, *file;
  size_t bytes;
  int element_type, rank;
  int64_t shape[INGOT_MAX_RANK];
  void* data;
} tensor;

static tensor tensors[most_tensors];
static int input_count, output_count;

static void require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "first_result: %s\n", message);
  exit(1);
}

static void* find_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY);
  void* function = handle ? dlsym(handle, name) : NULL;
  require(function != NULL, dlerror());
  return function;
}

static void announce_result(void) {
  puts("done");
  fflush(stdout);
}

static void run_ingot(const char* library, int threads) {
  const ingot_api* api = ((const ingot_api* (*)(uint32_t))find_function(library, "model_api"))(1);
  ingot_input inputs[most_tensors];
  ingot_output outputs[most_tensors];
  const tensor* next = tensors;
  for (int i = 0; i < input_count; ++i, ++next)
    inputs[i] = (ingot_input){next->data, next->rank, next->shape};
  for (int i = 0; i < output_count; ++i, ++next)
    outputs[i] = (ingot_output){next->data, next->bytes};

  ingot_error error;
  ingot_model* model;
  ingot_context* context;
  const ingot_context_options options = {sizeof options, threads, NULL};
  require(api->open(NULL, &model, &error) == INGOT_OK, error.message);
  require(api->create_context(model, &options, &context, &error) == INGOT_OK, error.message);
  require(api->run(context, inputs, outputs, &error) == INGOT_OK, error.message);
  announce_result();
  require(api->run(context, inputs, outputs, &error) == INGOT_OK, error.message);
}

/* Places in the table OrtApi, as in cpu_peers.py; call_loop.c says why one type serves them all. */
typedef intptr_t word;
typedef word (*ort_function)(word, word, word, word, word, word, word, word);
enum ort_slot {
  get_error_message = 2,
  create_env = 3,
  create_session = 7,
  run = 9,
  create_session_options = 10,
  set_intra_op_num_threads = 24,
  create_tensor_with_data = 49,
  create_cpu_memory_info = 69
};
static const ort_function* ort_api;

static void call_ort(enum ort_slot slot, const word a[8]) {
  const word status = ort_api[slot](a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  if (status) require(0, (const char*)ort_api[get_error_message](status, 0, 0, 0, 0, 0, 0, 0));
}

static void run_onnx_runtime(const char* library, const char* model, int threads) {
  typedef const ort_function* (*api_getter)(uint32_t);
  ort_api = (*((const api_getter* (*)(void))find_function(library, "OrtGetApiBase"))())(11);
  const word log_errors_only = 3;
  word env, options, session, memory, names[most_tensors], values[most_tensors];
  call_ort(create_env, (word[8]){log_errors_only, (word) "bench", (word)&env});
  call_ort(create_session_options, (word[8]){(word)&options});
  call_ort(set_intra_op_num_threads, (word[8]){options, threads});
  call_ort(create_session, (word[8]){env, (word)model, options, (word)&session});
  call_ort(create_cpu_memory_info, (word[8]){0, 0, (word)&memory});
  for (int i = 0; i < input_count + output_count; ++i) {
    const tensor* x = &tensors[i];
    names[i] = (word)x->name;
    call_ort(create_tensor_with_data,
             (word[8]){memory, (word)x->data, (word)x->bytes, (word)x->shape, x->rank,
                       x->element_type, (word)&values[i]});
  }
  const word arguments[8] = {session,      0,
                             (word)names,  (word)values,
                             input_count,  (word)(names + input_count),
                             output_count, (word)(values + input_count)};
  call_ort(run, arguments);
  announce_result();
  call_ort(run, arguments);
}

static void describe_tensors(char** words) {
  require(input_count + output_count <= most_tensors, "too many tensors");
  for (tensor* x = tensors; x < tensors + input_count + output_count; ++x) {
    x->name = *words++;
    x->file = *words++;
    x->bytes = atoll(*words++);
    x->element_type = atoi(*words++);
    x->rank = atoi(*words++);
    for (int axis = 0; axis < x->rank; ++axis) x->shape[axis] = atoll(*words++);
    x->data = malloc(x->bytes);
  }
}

static void transfer(const tensor* x, int is_read) {
  FILE* file = fopen(x->file, is_read ? "rb" : "wb");
  require(file != NULL, x->file);
  const size_t moved =
      is_read ? fread(x->data, 1, x->bytes, file) : fwrite(x->data, 1, x->bytes, file);
  require(moved == x->bytes && fclose(file) == 0, x->file);
}

int main(int count, char** words) {
  require(count > 7, "too few arguments");
  input_count = atoi(words[5]);
  output_count = atoi(words[6]);
  describe_tensors(words + 7);
  for (int i = 0; i < input_count; ++i) transfer(&tensors[i], 1);
  if (strcmp(words[1], "ingot") == 0)
    run_ingot(words[2], atoi(words[4]));
  else
    run_onnx_runtime(words[2], words[3], atoi(words[4]));
  for (int i = 0; i < output_count; ++i) transfer(&tensors[input_count + i], 0);

  FILE* status = fopen("/proc/self/status", "r");
  require(status != NULL, "/proc/self/status");
  for (int c; (c = getc(status)) != EOF;) putchar(c);
  fclose(status);
  return 0;
}
