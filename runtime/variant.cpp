#include "runtime/variant.h"

namespace ingot::rt {
namespace {

#if defined(__x86_64__)
constexpr const char* advice = "with --target x86-64, which suits them all, or on this machine";
#elif defined(__aarch64__)
constexpr const char* advice = "with --target arm64, which suits them all, or on this machine";
#else
constexpr const char* advice = "on this machine";
#endif

ingot_status refuse_cap(const char* cap, ingot_error* error) {
  report(error, INGOT_INVALID_ARGUMENT, "this library has no variant '%.100s', but only:", cap);
  for (const Variant& variant : variants) add_to_report(error, " %s", variant.name);
  return INGOT_INVALID_ARGUMENT;
}

}  // namespace

ingot_status choose_variant(const char* cap, const Variant*& chosen, ingot_error* error) {
  const Variant* end = variants.end();
  while (cap && end != variants.begin() && strcmp(end[-1].name, cap) != 0) --end;
  if (end == variants.begin()) return refuse_cap(cap, error);
  const char* missing = "";
  for (chosen = end; chosen != variants.begin();) {
    if (!(--chosen)->program) continue;
    missing = chosen->missing_instructions();
    if (!missing) return INGOT_OK;
  }
  return report(
      error, INGOT_DEVICE_ERROR,
      "this model was compiled for a processor with %s, which this one lacks; compile it %s",
      missing, advice);
}

}  // namespace ingot::rt
