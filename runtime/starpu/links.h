/* How halos travel between the devices of a run, and how fast. */
#ifndef RUNTIME_STARPU_LINKS_H
#define RUNTIME_STARPU_LINKS_H

#include "runtime/starpu/backend.h"
#include "runtime/starpu/ranks.h"

struct links {
  const char *route;         /* of the slowest, in words; NULL if all parts are on one device */
  double seconds, bandwidth; /* of that: the time for any message, and bytes a second */
  bool is_measured;
  bool *is_direct; /* by rank: this one writes straight into its GPU's memory. It may be NULL */
};

/* All ranks call it, before the workers start. Links to `planned_ranks` that do not run, or between GPUs that are not
 * here, get an H100's figures. */
struct links find_links(struct arena *arena, struct ranks *ranks, const struct device *device, int planned_ranks);

#endif
