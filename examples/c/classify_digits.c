/* Calls an artifact from C, and prints its accuracy.
 *
 *   ingot compile examples/digits/model.onnx -o out/digits --name digits
 *   cc examples/c/classify_digits.c -Iout/digits -Lout/digits -ldigits \
 *      -Wl,-rpath,$PWD/out/digits -o classify_digits
 *   ./classify_digits examples/digits/inputs/pixels.npy examples/digits/labels.npy
 */
#include <stdio.h>

#include "digits.h"

enum { most_images = 1000, pixels_per_image = 64, classes = 10 };

static float pixels[most_images][pixels_per_image], logits[most_images][classes];
static int64_t labels[most_images], digits[most_images];

/* Reads the rows of a version 1 .npy file whose type is known, and returns their number. */
static int64_t read_rows(const char* path, void* rows, size_t row_bytes) {
  unsigned char start[10];
  size_t count = 0;
  FILE* file = fopen(path, "rb");
  if (!file) return 0;
  if (fread(start, sizeof start, 1, file) == 1 &&
      fseek(file, start[8] + 256L * start[9], SEEK_CUR) == 0) {
    count = fread(rows, row_bytes, most_images, file);
  }
  fclose(file);
  return (int64_t)count;
}

static ingot_status classify(int64_t images, ingot_error* error) {
  const int64_t shape[] = {images, pixels_per_image};
  const ingot_input inputs[] = {{pixels, 2, shape}};
  const ingot_output outputs[] = {{logits, sizeof logits}, {digits, sizeof digits}};
  ingot_model* model = NULL;
  ingot_context* context = NULL;

  ingot_status status = digits_open(NULL, &model, error);
  if (status == INGOT_OK) status = digits_create_context(model, NULL, &context, error);
  if (status == INGOT_OK) status = digits_run(context, inputs, outputs, error);
  digits_destroy_context(context);
  digits_close(model);
  return status;
}

int main(int argc, char** argv) {
  const int64_t images = argc == 3 ? read_rows(argv[1], pixels, sizeof pixels[0]) : 0;
  if (images == 0 || read_rows(argv[2], labels, sizeof labels[0]) != images) {
    fputs("usage: classify_digits PIXELS.npy LABELS.npy\n", stderr);
    return 2;
  }
  ingot_error error;
  if (classify(images, &error) != INGOT_OK) {
    fprintf(stderr, "error: %s\n", error.message);
    return 1;
  }
  int right = 0;
  for (int64_t i = 0; i < images; ++i) right += digits[i] == labels[i];
  printf("accuracy: %d of %d held-out images (%.1f%%)\n", right, (int)images,
         100.0 * right / (double)images);
  return 0;
}
