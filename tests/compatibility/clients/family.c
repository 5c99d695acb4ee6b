/* A program that asks for and caps the variant, on ../sample.yaml for x86-64. Never change it. */
#include <stdio.h>
#include <string.h>

#include "model.h"

#define REQUIRE(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

int main(void) {
  const ingot_api_4* api = (const ingot_api_4*)model_api(1);
  REQUIRE(api->base.base.base.size >= sizeof *api);

  ingot_model* model = NULL;
  ingot_model_options_3 options = {{{sizeof options, 0}, NULL}, "baseline"};
  REQUIRE(model_open(&options.base.base, &model, NULL) == INGOT_OK);
  REQUIRE(strcmp(model_variant(model), "baseline") == 0);
  model_close(model);

  ingot_error error;
  options.max_variant = "neon";
  REQUIRE(model_open(&options.base.base, &model, &error) == INGOT_INVALID_ARGUMENT);
  REQUIRE(strstr(error.message, "baseline avx2") != NULL);

  REQUIRE(model_open(NULL, &model, NULL) == INGOT_OK);
  puts(api->variant(model));
  model_close(model);
  return 0;
}
