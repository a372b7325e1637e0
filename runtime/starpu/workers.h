/* StarPU itself: starting it, and its memory. */
#ifndef RUNTIME_STARPU_WORKERS_H
#define RUNTIME_STARPU_WORKERS_H

#include "runtime/starpu/backend.h"

struct workers {
  struct arena *arena;
  enum worker kind;
  unsigned memory_node;
  int count, *ids;
  struct processor processor;
  int sharers;          /* of a GPU: the ranks that use it */
  double largest_array; /* in bytes, or 0 */
};

/* Returns the workers of each GPU in use, or of the CPU. StarPU is shared with other solvers and with a host that has
 * started it, and is let go with the arena. With `alone`, no other solver will need its workers. The interpreter has no
 * workers, and uses plain memory. */
struct workers *workers_start(struct arena *arena, const struct device *device, const struct cache *cache,
                              int local_rank, bool alone);

/* Refuses to start a StarPU that would destroy what a host program has on a GPU. */
void workers_spare_gpu(struct error *error, const struct device *device);

/* The bytes that this process and those beside it may have. */
double host_memory(void);

/* Idle workers spin, which would slow a compiler or a host program. They run only while some solver has woken them. */
void workers_wake(bool awake);

/* Refuses, with the bytes needed, what cannot fit. */
void workers_expect_room(const struct workers *workers, double bytes);

/* What could still be allocated. A GPU's is what the `held` bytes leave of it. */
double workers_free_bytes(const struct workers *workers, struct arena *arena, double held);

/* Memory where the workers compute, released with `arena`. It is aligned, and on the host has ARRAY_SLACK bytes on both
 * sides. Under OpenCL it is a buffer object, not an address. */
void *workers_allocate(const struct workers *workers, struct arena *arena, size_t bytes);

/* The handle of a StarPU vector in such memory, which StarPU moves to wherever it is needed. */
void *workers_vector(const struct workers *workers, struct arena *arena, void *memory, size_t elements, size_t size);
/* Brings it there as soon as what is queued for it has written it, and not only when a task is ready. */
void workers_fetch_early(const struct workers *workers, void *vector);

/* Returns the bytes, either where they lie or as a copy in `room`. No task may be writing them. */
void *workers_fetch(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *room);
/* Writes such a copy back. */
void workers_put(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *room);

/* Where the workers can read data that will not change. */
void *workers_constant(const struct workers *workers, struct arena *arena, void *data, size_t bytes);

#endif
