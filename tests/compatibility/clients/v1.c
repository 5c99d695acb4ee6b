/* A program that uses all of version 1 of the C interface, on ../sample.yaml. Never change it. */
#include <stdio.h>
#include <string.h>

#include "sample.h"

#define REQUIRE(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

int main(void) {
  const ingot_signature* signature = sample_signature();
  REQUIRE(signature->input_count == 1 && signature->output_count == 2);
  const ingot_tensor_info* info = &signature->inputs[0];
  REQUIRE(strcmp(info->name, "x") == 0 && info->dtype == INGOT_F32 && info->rank == 2);
  REQUIRE(info->shape[0] == -1 && strcmp(info->dim_names[0], "n") == 0 && info->shape[1] == 2);
  REQUIRE(signature->outputs[1].dtype == INGOT_I64);
  REQUIRE(INGOT_F16 == 1 && INGOT_BF16 == 2 && INGOT_I32 == 4 && INGOT_BOOL == 5);
  REQUIRE(INGOT_BAD_DATA == 3 && INGOT_OUT_OF_MEMORY == 4 && INGOT_DEVICE_ERROR == 5);
  REQUIRE(INGOT_BAD_WEIGHTS == 6 && INGOT_MAX_RANK == 12);

  ingot_error error;
  ingot_model* model = NULL;
  ingot_context* context = NULL;
  const ingot_model_options device = {.size = sizeof device, .device = 0};
  const ingot_context_options threads = {.size = sizeof threads, .threads = 2, .stream = NULL};
  REQUIRE(sample_open(&device, &model, &error) == INGOT_OK);
  REQUIRE(sample_create_context(model, &threads, &context, &error) == INGOT_OK);

  const float x[] = {1, 1, -1, -3};
  float y[6];
  int64_t best[2], shape[] = {2, 2};
  const ingot_input inputs[] = {{.data = x, .rank = 2, .shape = shape}};
  const ingot_output outputs[] = {{.data = y, .capacity = sizeof y}, {best, sizeof best}};
  ingot_shape shapes[2];
  REQUIRE(sample_output_shapes(context, inputs, shapes, &error) == INGOT_OK);
  REQUIRE(shapes[0].rank == 2 && shapes[0].dims[0] == 2 && shapes[0].dims[1] == 3);
  REQUIRE(sample_reserve(context, inputs, &error) == INGOT_OK);
  REQUIRE(sample_run(context, inputs, outputs, &error) == INGOT_OK);
  REQUIRE(sample_wait(context, &error) == INGOT_OK);
  REQUIRE(y[2] == 4 && y[5] == -6 && best[0] == 2 && best[1] == 0);

  const ingot_api* api = sample_api(1);
  REQUIRE(api && api->signature == signature && !sample_api(INGOT_API_VERSION + 1));
  REQUIRE(api->run(context, NULL, outputs, NULL) == INGOT_INVALID_ARGUMENT);
  shape[0] = 101;
  REQUIRE(api->run(context, inputs, outputs, &error) == INGOT_BAD_SHAPE && error.message[0] != 0);
  sample_destroy_context(context);
  sample_close(model);
  return 0;
}
