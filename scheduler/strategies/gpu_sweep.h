/* The GPU's sweep: one pass, a few cells to a thread, and all reuse left to the hardware's caches. */
#ifndef SCHEDULER_STRATEGIES_GPU_SWEEP_H
#define SCHEDULER_STRATEGIES_GPU_SWEEP_H

#include "scheduler/tiling/group.h"

/* Its own knob: the rows of tiles that go through all of z before the next ones start; 0 for all rows. */
enum { BAND };

/* A thread's neighbouring cells along x. On a line, its cells are a workgroup apart instead. */
static inline int sweep_vector(const struct group *group) {
  return group->grid->dimensions > 1 ? group->shape.cells[0] : 1;
}

#endif
