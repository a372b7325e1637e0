/* Plane streaming: a workgroup owns a plane of patches, whose edges pass through shared memory. In three dimensions
 * it marches along z. In two it either stands still, which suits small grids, or is one row thick and marches. */
#ifndef SCHEDULER_STRATEGIES_PLANE_STREAMING_H
#define SCHEDULER_STRATEGIES_PLANE_STREAMING_H

#include "scheduler/model/gpu_shapes.h"

/* These serve a team too. */
void mark_plane_cells(struct gpu_tiling *tiling, const struct group *group);
struct estimate estimate_planes(struct arena *arena, const struct group *group);

#endif
