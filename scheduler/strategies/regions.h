/* Fused stages where tables give the neighbours. A workgroup owns a compact region of a level, with a ring of cells
 * around it for each stage that looks sideways, and marches along z as in plane streaming. */
#ifndef SCHEDULER_STRATEGIES_REGIONS_H
#define SCHEDULER_STRATEGIES_REGIONS_H

#include "scheduler/tiling/group.h"

/* About how many of a region's cells are its own, if it has room for `capacity`. */
double region_core(const struct group *group, int capacity);

#endif
