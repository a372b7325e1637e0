/* What every owner within a solver needs: memory, options, ranks, and ways to fail and to speak. */
#ifndef RUNTIME_PROBLEM_CONTEXT_H
#define RUNTIME_PROBLEM_CONTEXT_H

#include "runtime/problem/notes.h"
#include "runtime/problem/options.h"
#include "runtime/starpu/ranks.h"

#include <fenv.h>
#include <stdatomic.h>

struct context {
  struct error error;
  struct arena lasting; /* for what the host has said */
  struct arena arena;   /* for the pipeline and all that is made of it, which go if loading or starting fails */
  struct arena scratch; /* for one call */
  struct options options;
  struct ranks ranks;
  stpipe_listener *listener;
  void *listener_context;
  fenv_t environment; /* the caller's own, during a call */
  atomic_bool interrupt;
  double created_at; /* in wall time */
};

void note(const struct context *context, stpipe_note_kind kind, const char *text);

/* The first rank reads the file for all. */
const char *read_shared_source(struct context *context, struct arena *arena, const char *path);

static inline void require(struct context *context, bool condition, const char *complaint) {
  if (!condition) fail(&context->error, FAULT_INPUT, "%s", complaint);
}

/* The library computes with the default rounding, with subnormal numbers and without traps, as do the threads that it
 * starts. The caller's own environment holds again when a call returns, and in its callbacks. */
static inline void leave_environment(fenv_t *own) {
  fegetenv(own);
  fesetenv(FE_DFL_ENV);
}

#endif
