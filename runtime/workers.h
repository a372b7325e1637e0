/* StarPU itself: starting it, and its memory. */
#ifndef RUNTIME_WORKERS_H
#define RUNTIME_WORKERS_H

#include "runtime/backend.h"
#include "runtime/ranks.h"

struct workers {
  struct arena *arena;
  enum worker kind;
  unsigned memory_node;
  int count, *ids;
  struct processor processor;
};

/* Returns the workers of each GPU in use, or of the CPU. StarPU stops with the arena. The interpreter has no workers,
 * and uses plain memory. */
struct workers *workers_start(struct arena *arena, const struct device *device, const struct cache *cache,
                              struct ranks *ranks);

/* Idle workers spin, and would slow a compiler down. */
void workers_pause(const struct workers *workers, bool paused);

/* Refuses, with the bytes needed, what cannot fit. */
void workers_expect_room(const struct workers *workers, double bytes);

/* Memory where the workers compute, released with `arena`. It is aligned, and on the host has ARRAY_SLACK bytes on both
 * sides. Under OpenCL it is a buffer object, not an address. */
void *workers_allocate(const struct workers *workers, struct arena *arena, size_t bytes);

/* Returns the bytes, either where they lie or as a copy in `room`. No task may be writing them. */
const void *workers_fetch(const struct workers *workers, const void *memory, size_t offset, size_t bytes, void *room);

#endif
