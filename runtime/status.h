#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/interface.h"

/// Returns from the calling function if `call` fails.
#define INGOT_TRY(call)                                                           \
  do {                                                                            \
    if (const ingot_status failure = (call); failure != INGOT_OK) return failure; \
  } while (false)

namespace ingot::rt {

/// Writes the message, and returns `status`.
[[gnu::format(printf, 3, 4), gnu::cold]] inline ingot_status report(ingot_error* error,
                                                                    ingot_status status,
                                                                    const char* format, ...) {
  if (!error) return status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return status;
}

/// Goes on with the message.
[[gnu::format(printf, 2, 3), gnu::cold]] inline void add_to_report(ingot_error* error,
                                                                   const char* format, ...) {
  if (!error) return;
  const size_t used = strlen(error->message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
  va_end(arguments);
}

}  // namespace ingot::rt
