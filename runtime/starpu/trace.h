/* When tasks ran and halos arrived, in the trace format of Chrome and Perfetto. */
#ifndef RUNTIME_STARPU_TRACE_H
#define RUNTIME_STARPU_TRACE_H

#include "support/text.h"

struct trace_event {
  const char *name;
  int part;
  double start, end;
  const struct trace_event *after; /* for a message: the task whose end is its start */
};

struct trace *trace_new(struct arena *arena);

/* NULL if the trace is NULL or full. */
struct trace_event *trace_add(struct trace *trace, const char *name, int part, const struct trace_event *after);
/* Any thread may call these, with an event or NULL. */
void trace_start(void *event);
void trace_end(void *event);

void trace_print(const struct trace *trace, struct text *text, int rank);

#endif
