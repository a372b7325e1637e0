/* The arrays of a run, all of one layout. Slots of the state refer to them, so a step that copies a field moves a
 * pointer, and one that is rejected costs no copy. */
#ifndef RUNTIME_STORE_H
#define RUNTIME_STORE_H

#include "io/array.h"
#include "pipelines/pipeline.h"
#include "runtime/engine.h"

struct buffer {
  void *memory;
  int users;
};

struct store {
  struct arena *arena;
  const struct workers *workers;
  struct engine *engine; /* NULL for the interpreter */
  const struct domain *domain;
  const struct layout *layout;
  LIST(struct buffer *) buffers;
  struct buffer **slots;
  int slot_count;
  char *fetched, *packed; /* for pieces on their way to a file */
};

/* One that holds every value that any plan of the pipeline may store. */
struct layout pipeline_layout(struct arena *arena, const struct pipeline *pipeline);

/* Allocates until there are `count` arrays. */
void store_reserve(struct store *store, int count);
struct buffer *store_acquire(struct store *store);
void store_release(struct buffer *buffer);
/* Hands one use of a buffer, which may be NULL, to a slot. */
void store_assign(struct store *store, int slot, struct buffer *buffer);
void store_wait(struct store *store);

struct array_source store_source(struct store *store, const struct variable *variable);

#endif
