/* A program that uses the calls for state, on ../state.yaml. Never change it. */
#include <stdio.h>
#include <string.h>

#include "model.h"

#define REQUIRE(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

int main(void) {
  REQUIRE(model_signature()->input_count == 1 && model_signature()->output_count == 1);
  REQUIRE(strcmp(model_states()->inputs[0].name, "past") == 0);
  const ingot_api_3* api = (const ingot_api_3*)model_api(1);
  REQUIRE(api->base.base.size >= sizeof *api && api->states == model_states());

  ingot_model* model = NULL;
  ingot_context* context = NULL;
  REQUIRE(model_open(NULL, &model, NULL) == INGOT_OK);
  REQUIRE(model_create_context(model, NULL, &context, NULL) == INGOT_OK);
  REQUIRE(model_reserve_state(context, 100, NULL) == INGOT_OK);

  const float x[] = {1, 2};
  const int64_t two = 2;
  float total = 0, kept[3];
  const ingot_input input = {x, 1, &two};
  const ingot_output output = {&total, sizeof total}, state = {kept, sizeof kept};
  REQUIRE(model_set_state(context, &input, NULL) == INGOT_OK);
  REQUIRE(model_run(context, &input, &output, NULL) == INGOT_OK && total == 6);
  REQUIRE(model_get_state(context, &state, NULL) == INGOT_INVALID_ARGUMENT);
  REQUIRE(model_rewind(context, 3, NULL) == INGOT_OK && model_state_length(context) == 3);
  ingot_shape shape;
  REQUIRE(model_state_shapes(context, &shape, NULL) == INGOT_OK && shape.dims[0] == 3);
  REQUIRE(model_get_state(context, &state, NULL) == INGOT_OK && kept[1] == 2 && kept[2] == 1);
  model_reset(context);
  REQUIRE(api->state_length(context) == 0);
  model_destroy_context(context);
  model_close(model);
  return 0;
}
