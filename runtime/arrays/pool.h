/* The arrays of one grid and packing, in each of this process's parts. They all have one layout, so any idle one serves
 * any value.
 */
#ifndef RUNTIME_ARRAYS_POOL_H
#define RUNTIME_ARRAYS_POOL_H

#include "runtime/starpu/engine.h"
#include "runtime/starpu/ranks.h"

struct buffer {
  struct pool *pool;
  struct array *arrays; /* by part */
  struct arena *arena;  /* that they go with; NULL if the memory is a host program's */
  int users;
  struct box halo;       /* as deep as it is up to date, or on its way */
  struct route *awaited; /* that brings it, or NULL */
};

struct pool {
  struct arena *arena;
  struct ranks *ranks;
  const struct placement *placement;
  struct box halo;         /* that the arrays have room for */
  LIST(struct part) parts; /* which may be none */
  LIST(struct buffer *) buffers;
  const struct packing *packing; /* or NULL. Each part then owns all of any axis that it lacks */
};

/* Of one buffer, in all its parts. */
double pool_buffer_bytes(const struct pool *pool);

/* These allocate until there are `count` buffers, or that many idle ones. All ranks call them, and all get the arrays
 * or none does. */
void pool_reserve(struct pool *pool, int count);
void pool_reserve_idle(struct pool *pool, int count);
/* Frees idle buffers until no more than `count` are left. No task may be running. */
void pool_trim(struct pool *pool, int count);

/* Takes an idle buffer, of which there must be one. */
struct buffer *pool_acquire(struct pool *pool);
/* A buffer of one part with no memory yet, which is never handed out for other uses. */
struct buffer *pool_borrow(struct pool *pool);

/* These two take NULL too. */
struct buffer *buffer_use(struct buffer *buffer);
void store_release(struct buffer *buffer);
void buffers_trade(struct buffer *a, struct buffer *b);

static inline bool is_borrowed(const struct buffer *buffer) { return !buffer->arena; }

#endif
