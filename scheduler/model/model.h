/* What the cost models of all strategies share. */
#ifndef SCHEDULER_MODEL_MODEL_H
#define SCHEDULER_MODEL_MODEL_H

#include "scheduler/tiling/strategy.h"

/* The strategy's estimate, with the halos that the group must receive. */
struct estimate estimate_with_halos(struct arena *arena, const struct group *group);
/* The same for making a choice. What a large spill costs is hard to foresee, so it counts for more than its average;
 * and tiles are foreseen less well than sweeps, so they must promise a little more. */
struct estimate wary_estimate(struct arena *arena, const struct group *group);
/* In bytes. The slow paths of sines alone keep some 40 on the stack. */
static inline int harmless_spill(const struct group *group) { return group->function_cost > 0 ? 64 : 24; }

static inline const struct cpu_weights *cpu_weights(const struct group *group) { return &group->machine->cpu_weights; }
static inline const struct gpu_weights *gpu_weights(const struct group *group) { return &group->machine->gpu_weights; }

bool has_walls(const struct group *group);
/* The share by which its code beside a wall is longer. */
double guarded_excess(const struct group *group);

/* Of all that it reads and writes, halos aside. */
double group_array_bytes(const struct group *group);
bool fits_in_cache(const struct group *group);
/* The time to move the group's `bytes`, from the last cache if its arrays fit there. */
double memory_seconds(const struct group *group, double bytes);
double arithmetic_seconds(const struct group *group, double flops);

/* Resources that work side by side, though never perfectly: their times add as a norm whose power is `sharpness`. Sets
 * the estimate's seconds and limit. */
struct demand {
  const char *name;
  double seconds;
};
void overlap_demands(struct estimate *estimate, const struct demand *demands, int count, double sharpness);

#endif
