/* What a value is made of, for operators that treat walls themselves. */
#ifndef PIPELINES_OPERATORS_INGREDIENTS_H
#define PIPELINES_OPERATORS_INGREDIENTS_H

#include "pipelines/lower/boundary.h"

/* At one place along the axis: fields and tasks with their walls, shifts, numbers and the metric. `in_corners` adds
 * what the ghosts along other axes use. */
int_list ingredients_of(struct arena *scratch, const struct graph *graph, int value, int axis, bool in_corners);

/* Whether an ingredient is a number or a position, and so has no rule. */
static inline bool is_formula(const struct graph *graph, int id) {
  return node_is_uniform(graph, id) || node_at(graph, id)->op == OP_INDEX || node_at(graph, id)->op == OP_ROW;
}

/* Whether any of a value's ghosts on a side come from a rule of second order at best. */
bool has_rough_ghosts(struct lowering *lowering, int value, int axis, int side);

#endif
