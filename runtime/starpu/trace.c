#include "runtime/starpu/trace.h"

#include "support/clock.h"

enum { MOST_EVENTS = 1 << 17 };

struct trace {
  int count;
  struct trace_event events[MOST_EVENTS];
};

struct trace *trace_new(struct arena *arena) {
  return NEW(arena, struct trace, 1);
}

struct trace_event *trace_add(struct trace *trace, const char *name, int part, const struct trace_event *after) {
  if (!trace || trace->count == MOST_EVENTS) return NULL;
  trace->events[trace->count] = (struct trace_event){name, part, .after = after};
  return &trace->events[trace->count++];
}

void trace_start(void *event) {
  if (event) ((struct trace_event *)event)->start = wall_seconds();
}

void trace_end(void *event) {
  if (event) ((struct trace_event *)event)->end = wall_seconds();
}

/* Each part has a row for its tasks, and one for its messages. */
void trace_print(const struct trace *trace, struct text *text, int rank) {
  text_print(text, "[");
  for (const struct trace_event *event = trace->events; event < trace->events + trace->count; event++) {
    double start = event->after ? event->after->end : event->start;
    text_print(text, "%s\n{\"name\": \"%s\", \"ph\": \"X\", \"pid\": %d, \"tid\": %d, \"ts\": %.1f, \"dur\": %.1f}",
               event > trace->events ? "," : "", event->name, rank, 2 * event->part + !!event->after, 1e6 * start,
               1e6 * GREATER(event->end - start, 0));
  }
  text_print(text, "]\n");
}
