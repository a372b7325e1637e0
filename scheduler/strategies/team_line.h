/* Line streaming by a team, for reads too distant for one workgroup's shared memory. The line is distributed
 * block-cyclically, and each workgroup keeps the rings of its own cells. With a team of 2 and a stride of 4:
 *
 *   cell        0 1 2 3 4 5 6 7 8 9 ...
 *   workgroup   0 0 0 0 1 1 1 1 0 0
 *   held at     0 1 2 3 0 1 2 3 4 5
 */
#ifndef SCHEDULER_STRATEGIES_TEAM_LINE_H
#define SCHEDULER_STRATEGIES_TEAM_LINE_H

#include "scheduler/tiling/shape.h"

/* Its own knob: the neighbouring cells that go to one workgroup. */
enum { STRIDE };

/* `offset`, less the nearest whole number of cycles through the team. If that is small, most reads at this offset stay
 * in the reader's own workgroup. */
int64_t line_residue(const struct shape *shape, int64_t offset);

#endif
