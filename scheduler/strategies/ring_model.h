/* The cost of a tile that marches through rings. */
#ifndef SCHEDULER_STRATEGIES_RING_MODEL_H
#define SCHEDULER_STRATEGIES_RING_MODEL_H

#include "scheduler/strategies/ring_layout.h"

double ring_registers(const struct group *group, const struct ring_layout *layout);
struct estimate estimate_rings(struct arena *arena, const struct group *group);

#endif
