/* The traces: numbers at a few points, in the fields' precision, that kernels and the host hand each other. Probes
 * write their samples there, and sources read their records. Each device has its own, and all ranks call these. */
#ifndef RUNTIME_ARRAYS_TRACES_H
#define RUNTIME_ARRAYS_TRACES_H

#include "runtime/arrays/store.h"

/* Returns where `count` more elements lie, which are 0. The receivers' come first, and need no claim. */
int64_t traces_claim(struct store *store, int64_t count);

/* These two wait for all tasks. A sample is written by one part, and is 0 for all others, which is how they merge. */
void traces_write(struct store *store, int64_t first, int64_t count, void *elements);
void traces_read(struct store *store, int64_t first, int64_t count, void *room);
void *room_for_traces(struct arena *arena, const struct store *store, int64_t count);

/* Gives each of this process's devices a copy. */
void copy_to_devices(struct arena *arena, const struct store *store, struct lookup *lookup);

#endif
