/* Completes the shape of a GPU tile: its unrolling, its loads, its occupancy and its length. */
#ifndef SCHEDULER_MODEL_GPU_SHAPES_H
#define SCHEDULER_MODEL_GPU_SHAPES_H

#include "scheduler/model/gpu_model.h"

/* Adds a patch and workgroup to the variants, with good choices for the rest of its shape. */
void gpu_add_shape(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes);

enum { DIRECT_COST = 150 };

/* Whether inputs are better read in place: the first pass is so heavy that a halo for them would cost more than loads.
 */
static inline bool suits_direct(const struct group *group) {
  return group->count > 1 && group->passes->cost > DIRECT_COST;
}

#endif
