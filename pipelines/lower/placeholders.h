/* Nodes that stand for any value while a formula is lowered and differentiated. No program may hold one. */
#ifndef PIPELINES_LOWER_PLACEHOLDERS_H
#define PIPELINES_LOWER_PLACEHOLDERS_H

#include "pipelines/lower/states.h"

/* For an array like that of a slot. It is unlike any other node. */
int placeholder(struct graph *graph, int slot);
int number_placeholder(struct graph *graph);
/* Its time is one too. `nodes` gets them by slot. */
struct state *state_of_placeholders(struct lowering *lowering, int *nodes);

/* Node `id` with replacements made beneath it, none of which is for a node before `first`. */
int substitute(struct graph *graph, int id, struct table *replacements, int first);

#endif
