/* The stretches of profiles that a tile copies to shared memory before it marches. A multiprocessor answers loads in
 * order, so one in the midst of a turn would wait for all the planes that are under way. */
#ifndef SCHEDULER_STRATEGIES_RING_PROFILES_H
#define SCHEDULER_STRATEGIES_RING_PROFILES_H

#include "scheduler/strategies/ring_layout.h"

struct ring_profile {
  int node, axis, single;
  int64_t lo, hi; /* from the tile's corner */
  int64_t offset; /* in shared memory, among elements of the grid's precision */
};

struct ring_profiles {
  LIST(struct ring_profile) copied;
  int64_t shared_elements; /* with the rings' */
};

/* They take only the room that the rings leave, and the others stay where they are. */
struct ring_profiles ring_profiles_new(struct arena *arena, const struct group *group,
                                       const struct ring_layout *layout);

/* The copy that serves an OP_PROFILE, or NULL. */
struct ring_profile *copy_of_profile(const struct ring_profiles *profiles, const struct instruction *read);

#endif
