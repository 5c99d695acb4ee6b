/* Two static models and a shared one in one program. Each must use its own code and weights. */
#include <math.h>
#include <stdio.h>

#include "digits.h"
#include "rough_digits.h"
#include "third.h"

static float first_logit(const ingot_api* api) {
  float pixels[64], logits[10] = {NAN};
  int64_t digit;
  for (int i = 0; i < 64; ++i) pixels[i] = (float)(i % 7);
  const int64_t shape[] = {1, 64};
  const ingot_input inputs[] = {{pixels, 2, shape}};
  const ingot_output outputs[] = {{logits, sizeof logits}, {&digit, sizeof digit}};
  ingot_model* model = NULL;
  ingot_context* context = NULL;
  ingot_error error;
  if (api->open(NULL, &model, &error) || api->create_context(model, NULL, &context, &error) ||
      api->run(context, inputs, outputs, &error)) {
    puts(error.message);
  }
  api->destroy_context(context);
  api->close(model);
  return logits[0];
}

int main(void) {
  const float exact = first_logit(digits_api(1)), rough = first_logit(rough_digits_api(1)),
              shared = first_logit(third_api(1));
  printf("%.9g %.9g %.9g\n", exact, rough, shared);
  return fabsf(shared - exact) < 1e-4F && rough != exact && fabsf(rough - exact) < 0.2F ? 0 : 1;
}
