/* The cost of a CPU tile. */
#ifndef SCHEDULER_MODEL_CPU_MODEL_H
#define SCHEDULER_MODEL_CPU_MODEL_H

#include "scheduler/model/model.h"
#include "scheduler/tiling/cpu_tiling.h"

struct estimate cpu_estimate_tile(struct arena *arena, const struct group *group);

#endif
