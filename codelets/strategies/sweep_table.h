/* The table of a sweep through tables. */
#ifndef CODELETS_STRATEGIES_SWEEP_TABLE_H
#define CODELETS_STRATEGIES_SWEEP_TABLE_H

#include "codelets/tables/lookups.h"

/* Its first column is 1 where a warp must mind the walls, and each stored link has a column of offsets. Compressed, it
 * has one column of row numbers, and then the distinct rows. */
struct lookup *sweep_table(struct lookups *lookups, const struct group *group);

#endif
