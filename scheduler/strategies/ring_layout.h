/* Where a tile that marches through rings keeps each value. Its threads own the core and nothing else, and each value
 * is placed by how it is read:
 *
 *   from other cells of the plane    a ring of planes in shared memory, as deep as those reads are along the march
 *   along the thread's own column    a queue of registers; or the ring, which then grows, if registers are short
 *
 * A product that is needed around the core is computed there by a side job, without the pass's other products. A plane
 * is known by its lag, the turns by which it trails the front. */
#ifndef SCHEDULER_STRATEGIES_RING_LAYOUT_H
#define SCHEDULER_STRATEGIES_RING_LAYOUT_H

#include "scheduler/tiling/gpu_tiling.h"

/* A shape's own numbers. */
enum {
  QUEUED, /* how many values with a ring also have a queue */
  AHEAD,  /* 1 if all streams are loaded a turn early; otherwise only those that stencils read */
  HASTY,  /* 1 if divisions and roots in double precision take no branch, and are checked afterwards */
  SIDED   /* 1 if a tile beside the walls of one axis has a form that tests for those alone */
};

/* The cells around the core, within a plane. */
struct halo {
  int below[2], above[2];
  int corners;
};

/* None, if `oldest` is the smaller. */
struct lags {
  int youngest, oldest;
};
static inline int lag_count(struct lags lags) { return GREATER(lags.oldest - lags.youngest + 1, 0); }
static inline bool has_lag(struct lags lags, int lag) { return lags.youngest <= lag && lag <= lags.oldest; }

struct ring_value {
  struct halo halo;
  struct lags column;      /* at which its owner reads it */
  struct lags ring, queue; /* an input's ring begins with the planes that are under way */
  bool is_streamed;        /* an input whose queue is loaded from its array, rather than from its ring */
  bool is_ahead;           /* and that a turn early */
  int64_t origin;          /* of the core's first cell, in a slot of its ring */
};

/* Rings of one depth turn together, and their planes lie side by side in each slot. */
struct ring_set {
  int depth;
  int64_t offset, slot_size;
};

/* A thread computes one cell of the halo at a time. Jobs start at different warps, so as to share out the work. */
struct side_job {
  int pass;
  product_set products;
  struct halo halo;
  int cells, first_thread;
};

struct ring_layout {
  struct flow flow;
  int threads, cells;  /* of a workgroup, and of a thread */
  int vector, request; /* neighbouring cells that a thread moves at once: of its own, and into a ring */
  int64_t core[AXES];
  struct halo halo; /* of all values; along x, in whole requests */
  int pitch;        /* of every plane's rows */
  struct ring_value *values;
  int queueable, deepening; /* values with a ring that could have a queue too; those whose ring it would shorten */
  LIST(struct ring_set) sets;
  LIST(struct side_job) jobs;
  bool *waits; /* by pass: it reads what other threads have made since the last barrier */
  int64_t shared_elements;
  const char *refusal;
};

struct ring_layout ring_layout_new(struct arena *arena, const struct group *group);

struct cover ring_cover(const struct ring_layout *layout);

static inline bool has_cells(struct halo halo) {
  return halo.below[0] || halo.above[0] || halo.below[1] || halo.above[1];
}
/* Of the rows above and below the core. */
int halo_row_cells(const struct ring_layout *layout, struct halo halo);
int plane_rows(const struct ring_layout *layout, struct halo halo);

/* For one point, if only these are wanted. */
double products_cost(const struct pass *pass, product_set products);

/* Whether a read stays in its own column. */
bool is_in_column(const struct ring_layout *layout, const struct box *reach);

#endif
