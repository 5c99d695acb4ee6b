/* The types of the C interface, version 1. Every model's header holds a copy. */
#ifndef INGOT_INTERFACE_1
#define INGOT_INTERFACE_1

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C. */
#define INGOT_API_VERSION 1
#define INGOT_MAX_RANK 12

typedef enum ingot_status {
  INGOT_OK = 0,
  INGOT_INVALID_ARGUMENT = 1, /* A null or misaligned pointer, a bad option, too small an output. */
  INGOT_BAD_SHAPE = 2,        /* The inputs' shapes contradict the model. */
  INGOT_BAD_DATA = 3,         /* An index is out of range. */
  INGOT_OUT_OF_MEMORY = 4,
  INGOT_DEVICE_ERROR = 5, /* No driver, the wrong processor, or a failed launch. */
  INGOT_BAD_WEIGHTS = 6 /* The file of external weights is missing, truncated or another model's. */
} ingot_status;

/* Filled when a call fails. Every call also takes a null pointer here. */
typedef struct ingot_error {
  char message[512];
} ingot_error;

typedef enum ingot_dtype {
  INGOT_F32 = 0,
  INGOT_F16 = 1,
  INGOT_BF16 = 2,
  INGOT_I64 = 3,
  INGOT_I32 = 4,
  INGOT_BOOL = 5 /* One byte. */
} ingot_dtype;

typedef struct ingot_tensor_info {
  const char* name;
  ingot_dtype dtype;
  int32_t rank;
  const int64_t* shape;         /* -1 for a dynamic size. */
  const char* const* dim_names; /* The name or formula of each dynamic size, else null. */
} ingot_tensor_info;

/* Calls take inputs and outputs as arrays in this order. */
typedef struct ingot_signature {
  int32_t input_count;
  const ingot_tensor_info* inputs;
  int32_t output_count;
  const ingot_tensor_info* outputs;
} ingot_signature;

/* Tensors are dense, row-major, aligned to their element, and on the model's device. An output
   must not overlap an input or another output. */
typedef struct ingot_input {
  const void* data;
  int32_t rank;
  const int64_t* shape;
} ingot_input;

typedef struct ingot_output {
  void* data;
  size_t capacity; /* In bytes. */
} ingot_output;

typedef struct ingot_shape {
  int32_t rank;
  int64_t dims[INGOT_MAX_RANK];
} ingot_shape;

/* Set `size` to the struct's sizeof. A field of 0, or no options at all, means the default. */
typedef struct ingot_model_options {
  size_t size;
  int32_t device; /* CUDA: the device's ordinal. */
} ingot_model_options;

typedef struct ingot_context_options {
  size_t size;
  int32_t threads; /* CPU: the caller's included. By default one per available core. */
  void* stream;    /* CUDA: a CUstream or cudaStream_t. By default the context makes its own. */
} ingot_context_options;

/* The read-only weights on one device. Any number of threads may share a model. */
typedef struct ingot_model ingot_model;
/* A workspace, and threads or a stream. One call at a time; contexts run concurrently. */
typedef struct ingot_context ingot_context;

/* The functions of the model's header as one table, for programs that load it at run time. */
typedef struct ingot_api {
  size_t size;
  const ingot_signature* signature;
  ingot_status (*open)(const ingot_model_options*, ingot_model**, ingot_error*);
  void (*close)(ingot_model*);
  ingot_status (*create_context)(ingot_model*, const ingot_context_options*, ingot_context**,
                                 ingot_error*);
  void (*destroy_context)(ingot_context*);
  ingot_status (*output_shapes)(ingot_context*, const ingot_input*, ingot_shape*, ingot_error*);
  ingot_status (*reserve)(ingot_context*, const ingot_input*, ingot_error*);
  ingot_status (*run)(ingot_context*, const ingot_input*, const ingot_output*, ingot_error*);
  ingot_status (*wait)(ingot_context*, ingot_error*);
  const struct ingot_tools* tools; /* For ingot's own commands; not public. */
} ingot_api;
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif

/* Version 2 adds to version 1, in a block of its own: an older header may have defined the first.
 */
#ifndef INGOT_INTERFACE_2
#define INGOT_INTERFACE_2

/* NOLINTBEGIN(modernize-*): this is C. */
/* One more value of ingot_status, and more of ingot_dtype. */
#define INGOT_STOPPED 7
#define INGOT_F64 6
#define INGOT_U8 7
#define INGOT_I8 8
#define INGOT_I16 9
#define INGOT_U16 10

/* Give `open` the address of `base`, whose `size` is the sizeof of the whole. */
typedef struct ingot_model_options_2 {
  ingot_model_options base;
  const char* weights; /* The path of external weights. By default they lie beside the library. */
} ingot_model_options_2;

/* Give `create_context` the address of `base`, likewise. */
typedef struct ingot_context_options_2 {
  ingot_context_options base;
  uint64_t seed; /* Contexts with one seed draw the same random numbers, run after run. */
} ingot_context_options_2;

/* An output that the context holds on the model's device, until its next run. */
typedef struct ingot_result {
  void* data;
  ingot_shape shape;
} ingot_result;

/* What the table is if its `size` is at least this. A library whose table is smaller ignores the
   options that it does not know; later ones refuse them. */
typedef struct ingot_api_2 {
  ingot_api base;
  size_t model_options_size, context_options_size; /* Of the structs that the library knows. */
  ingot_status (*run_held)(ingot_context*, const ingot_input*, ingot_result*, ingot_error*);
  void (*stop)(ingot_context*);
} ingot_api_2;
/* NOLINTEND(modernize-*) */

#endif

/* Version 3 adds state. */
#ifndef INGOT_INTERFACE_3
#define INGOT_INTERFACE_3

/* NOLINTBEGIN(modernize-*): this is C. */
/* What the table is if its `size` is at least this. Calls take and give all states, as arrays in
   the order of `states`. Their tensors are dense and in the host's memory, on any device. */
typedef struct ingot_api_3 {
  ingot_api_2 base;
  const ingot_signature* states; /* Each input, and the output that replaces it. */
  void (*reset)(ingot_context*);
  ingot_status (*rewind)(ingot_context*, int64_t positions, ingot_error*);
  ingot_status (*reserve_state)(ingot_context*, int64_t positions, ingot_error*);
  int64_t (*state_length)(ingot_context*);
  ingot_status (*state_shapes)(ingot_context*, ingot_shape*, ingot_error*);
  ingot_status (*get_state)(ingot_context*, const ingot_output*, ingot_error*);
  ingot_status (*set_state)(ingot_context*, const ingot_input*, ingot_error*);
} ingot_api_3;
/* NOLINTEND(modernize-*) */

#endif

/* Version 4 adds variants. */
#ifndef INGOT_INTERFACE_4
#define INGOT_INTERFACE_4

/* NOLINTBEGIN(modernize-*): this is C. */
/* Give `open` the address of `base.base`, whose `size` is the sizeof of the whole. */
typedef struct ingot_model_options_3 {
  ingot_model_options_2 base;
  const char* max_variant; /* The name of the last variant that `open` may choose. */
} ingot_model_options_3;

/* What the table is if its `size` is at least this. */
typedef struct ingot_api_4 {
  ingot_api_3 base;
  const char* (*variant)(const ingot_model*);
} ingot_api_4;
/* NOLINTEND(modernize-*) */

#endif
