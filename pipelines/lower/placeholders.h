/* Nodes that stand for any value while a formula is lowered and differentiated. No program may hold one. */
#ifndef PIPELINES_LOWER_PLACEHOLDERS_H
#define PIPELINES_LOWER_PLACEHOLDERS_H

#include "pipelines/graph/graph.h"

/* Each is unlike any other node. The first is for an array like that of a slot. */
int placeholder(struct graph *graph, int slot);
int time_placeholder(struct graph *graph);

/* Node `id` with replacements made beneath it, none of which is for a node before `first`. */
int substitute(struct graph *graph, int id, struct table *replacements, int first);

#endif
