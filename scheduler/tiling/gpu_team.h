/* A team: several workgroups that share a tile and meet at barriers. It is either a cluster, which the hardware runs
 * together, or belongs to a cooperative launch, whose workgroups are all on the chip at once. */
#ifndef SCHEDULER_TILING_GPU_TEAM_H
#define SCHEDULER_TILING_GPU_TEAM_H

#include "scheduler/tiling/workgroup.h"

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

enum { COUNTER_WORDS = 16 }; /* each team's counter has a cache line */

/* Makes a launch one of teams, whose workgroups each pass on `exchanged` elements. Its phases must be set already. */
void launch_in_teams(struct launch_needs *needs, const struct group *group, int64_t exchanged);

/* What goes before a workgroup's threads in a phrase; nothing if there is no team. */
const char *team_phrase(struct arena *arena, const struct shape *shape);

#endif
