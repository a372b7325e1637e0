/* The cost of a GPU's tile of patches, and what the GPU's other cost models share with it. */
#ifndef SCHEDULER_MODEL_GPU_MODEL_H
#define SCHEDULER_MODEL_GPU_MODEL_H

#include "scheduler/model/registers.h"
#include "scheduler/tiling/gpu_tiling.h"

enum { SECTOR = 32, GPU_LINE = 128 }; /* bytes that main memory moves at once, and that the caches keep together */

/* The group's cost for one point, with its divisions and functions at what they take in its precision. */
double gpu_operations(const struct group *group);

/* The cycles that a lone point waits for the group's arithmetic and for its loads. */
double point_latency(const struct group *group, double loads);

/* The time for which a team's barrier holds up a multiprocessor that has `fit` workgroups. */
double team_barrier_seconds(const struct group *group, int fit, enum handover handover);

double tile_registers(const struct group *group, const struct gpu_tiling *tiling);
/* How much the tiles beside a wall slow the whole. */
double tile_guard_factor(const struct group *group, const struct gpu_tiling *tiling);
const char *tile_lacks_room(const struct group *group, const struct gpu_tiling *tiling);
struct estimate gpu_estimate_tile(struct arena *arena, const struct group *group);

/* The usual `foreign_reads` of a form. */
double patch_foreign_reads(const struct group *group, const struct gpu_tiling *tiling);

#endif
