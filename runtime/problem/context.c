#include "runtime/problem/context.h"

void note(const struct context *context, stpipe_note_kind kind, const char *text) {
  if (!context->listener) return;
  fesetenv(&context->environment);
  context->listener(context->listener_context, kind, text);
  fesetenv(FE_DFL_ENV);
}
