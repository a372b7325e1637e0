/* Small linear systems at one point, written out as arithmetic. */
#ifndef PIPELINES_METHODS_ELIMINATION_H
#define PIPELINES_METHODS_ELIMINATION_H

#include "pipelines/graph/build.h"

/* `rows` has `count` rows of nodes, each followed by its right side; node 0 is an entry that is always zero, which none
 * on the diagonal may be. It is overwritten. Unless it `trades_rows`, the pivots lie on the diagonal, which is cheaper
 * and suits the identity less a step's Jacobian. Returns the solution. */
int *eliminate(struct arena *arena, struct graph *graph, int *const *rows, int count, bool trades_rows);

#endif
