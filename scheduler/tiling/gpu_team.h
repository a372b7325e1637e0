/* A team: several workgroups that share a tile and meet at barriers. It is either a cluster, which the hardware runs
 * together, or belongs to a cooperative launch, whose workgroups are all on the chip at once. */
#ifndef SCHEDULER_TILING_GPU_TEAM_H
#define SCHEDULER_TILING_GPU_TEAM_H

#include "scheduler/tiling/gpu_tiling.h"

enum { LARGEST_TEAM = 1024 };

/* Where the values lie that a barrier hands from one workgroup to another. */
enum handover { THROUGH_SHARED_MEMORY, THROUGH_ARRAYS };

/* Whether workgroups read each other's cells from copies in the last cache. */
static inline bool posts_cells(const struct shape *shape) { return shape->team && !shape->cluster; }

/* Why a machine cannot run such teams at all, or a group's shape not on it; or NULL. */
const char *team_unavailable(const struct machine *machine, bool cluster);
const char *team_refusal(const struct group *group);

/* The teams that run at once, with `fit` workgroups to a multiprocessor. */
int64_t teams_at_once(const struct machine *machine, const struct shape *shape, int fit);

/* The time for which a barrier holds up a multiprocessor that has `fit` workgroups. */
double team_barrier_seconds(const struct group *group, int fit);

/* The reads for one point that land in another workgroup. */
double line_remote_reads(const struct group *group);

#endif
