/* Vectors on faces that are kept free of divergence. Arrays of nodes have an entry for each slot. */
#ifndef PIPELINES_METHODS_PROJECTION_H
#define PIPELINES_METHODS_PROJECTION_H

#include "pipelines/operators/operators.h"

/* solids.c */
/* Refuses a `solenoidal` or a `solid` that cannot be, once the fields have their slots. */
void check_flows(struct lowering *lowering);
/* Confines each field with a `solid` to its open faces, as the fixed fields of this state give them. */
void place_solids(struct lowering *lowering, struct state *state);

/* projection.c */
/* The node of a field's `rtol`, or 0. */
int field_rtol(struct lowering *lowering, const struct symbol *field);
/* Takes a gradient from a field's `nodes`, so that with the boundary data of `time` it has no divergence. Returns that
 * gradient's potential, for which `guess` may be 0. */
int project(struct lowering *lowering, const struct symbol *field, int *nodes, int time, int guess);
/* The same for a change of the field in a state. That is a rate, which follows the walls' data in time, or else a
 * difference between two values that have the same data. */
int project_change(struct lowering *lowering, const struct symbol *field, struct state *state, int *changes,
                   bool is_rate);
/* sums -= factor face_grad(pressure), with the pressure's own rule at the walls. */
void subtract_gradient(struct lowering *lowering, const struct symbol *field, int *sums, int factor, int pressure);
int pressure_of(struct lowering *lowering, const struct symbol *field, struct state *state);

#endif
