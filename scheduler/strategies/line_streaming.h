/* Line streaming, for one dimension with distant reads: a workgroup marches along the line a chunk at a time, and
 * each pass trails the last by its access distance, in a ring in shared memory. */
#ifndef SCHEDULER_STRATEGIES_LINE_STREAMING_H
#define SCHEDULER_STRATEGIES_LINE_STREAMING_H

#include "scheduler/model/gpu_shapes.h"

/* These serve a team too. */
void mark_line_cells(struct gpu_tiling *tiling, const struct group *group);
struct estimate estimate_line(struct arena *arena, const struct group *group);

#endif
