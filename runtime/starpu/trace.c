#include "runtime/starpu/trace.h"

#include "support/clock.h"
#include "support/json.h"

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
static json_t *event_json(struct arena *arena, const struct trace_event *event, int rank) {
  double start = event->after ? event->after->end : event->start;
  return pack_json(arena, "{ss ss si si sO sO}", "name", event->name, "ph", "X", "pid", rank, "tid",
                   2 * event->part + !!event->after, "ts", rounded_json(arena, "%.1f", 1e6 * start), "dur",
                   rounded_json(arena, "%.1f", 1e6 * GREATER(event->end - start, 0)));
}

/* Events are printed one by one, since a tree of them all would take ten times the memory of their text. */
void trace_print(const struct trace *trace, struct text *text, int rank) {
  enum { EVENTS_HELD = 256 };
  struct arena *scratch = arena_child(text->arena);
  text_print(text, "[%s", trace->count ? "\n" : "");
  for (int i = 0; i < trace->count; i++) {
    if (i) text_print(text, ",");
    print_json(text, event_json(scratch, &trace->events[i], rank), JSON_REAL_PRECISION(15));
    if (i % EVENTS_HELD == 0) arena_clear(scratch);
  }
  text_print(text, "]\n");
}
