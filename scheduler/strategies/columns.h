/* Tridiagonal elimination. A thread, or a lane of a core's vectors, computes a line's coefficients as it goes down the
 * line, and substitutes on its way back. */
#ifndef SCHEDULER_STRATEGIES_COLUMNS_H
#define SCHEDULER_STRATEGIES_COLUMNS_H

#include "scheduler/tiling/strategy.h"

static inline int line_axis(const struct group *group) { return group->stages->program->eliminates - 1; }
/* Neighbouring lanes take lines that are neighbours along this. */
static inline int lane_axis(const struct group *group) { return !line_axis(group); }
/* Of a workgroup, or of the strip that a core takes at once. */
int column_lanes(const struct group *group);

#endif
