/* Tiles for stages that a host program runs itself, on whole arrays. Each stage trails the last by what it needs of it,
 * so nothing is computed twice, and what a tile touches is still in the cache. */
#ifndef SCHEDULER_SEARCH_WAVEFRONT_H
#define SCHEDULER_SEARCH_WAVEFRONT_H

#include "scheduler/machines/machine.h"

#include <stdbool.h>

struct array_use {
  int stage, array;
  bool writes;
  int64_t reach;
};

struct wavefront_stage {
  int group;
  int64_t lag, width; /* the width is its group's */
};

/* An entry for each stage. */
struct wavefront_stage *plan_wavefronts(struct arena *arena, const struct machine *machine, int64_t index_bytes,
                                        const struct array_use *uses, int use_count, int stages);

#endif
