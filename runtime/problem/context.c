#include "runtime/problem/context.h"
#include "pipelines/pipeline.h"

void note(const struct context *context, stpipe_note_kind kind, const char *text) {
  if (!context->listener) return;
  fesetenv(&context->environment);
  context->listener(context->listener_context, kind, text);
  fesetenv(FE_DFL_ENV);
}

const char *read_shared_source(struct context *context, struct arena *arena, const char *path) {
  return ranks_share_string(&context->ranks, arena, context->ranks.rank ? NULL : read_source(arena, path, NULL));
}
