/* All strategies. */
#ifndef SCHEDULER_STRATEGIES_TABLE_H
#define SCHEDULER_STRATEGIES_TABLE_H

#include "scheduler/tiling/strategy.h"

/* Ends with NULL. Of two that are predicted to take the same time, the earlier wins. */
extern const struct strategy *const strategies[];

/* One knob for each name that any strategy has. */
typedef LIST(struct knob) knob_list;
knob_list known_knobs(struct arena *arena);

#endif
