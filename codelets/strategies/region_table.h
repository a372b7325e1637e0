/* Cuts a level into compact regions, by halving it again and again across its longer side, and finds their rings.
 * A region numbers its cells with local indices, the core's first. Its record in the table is:
 *
 *   a header
 *   for each local index, the cell's place
 *   for each pair of links and each local index, the two local indices that they lead to, in 16 bits each
 */
#ifndef CODELETS_STRATEGIES_REGION_TABLE_H
#define CODELETS_STRATEGIES_REGION_TABLE_H

#include "codelets/tables/lookups.h"

/* The header: the cells of the core, their least and greatest places, and 1 if a cell is beside a wall. */
enum { REGION_CORE, REGION_FIRST, REGION_LAST, REGION_WALLED, REGION_HEADER = 32 };

/* NULL if even one cell's rings do not fit. */
struct lookup *region_table(struct lookups *lookups, const struct group *group);

static inline int region_record(int capacity, int links) { return REGION_HEADER + capacity * (1 + (links + 1) / 2); }

#endif
