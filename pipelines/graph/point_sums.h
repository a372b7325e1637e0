/* Builds point sources, and gathers a sum of them into one, which then costs no more at a cell than one does. */
#ifndef PIPELINES_GRAPH_POINT_SUMS_H
#define PIPELINES_GRAPH_POINT_SUMS_H

#include "pipelines/graph/graph.h"

/* `steps` are nodes that are fixed in time, one for each of the grid's axes. */
int build_place(struct graph *graph, const int steps[AXES]);
/* One point, or with no place those of some data, and then the `others`. */
int build_points(struct graph *graph, int place, int data, int weight, int others);
int build_spread(struct graph *graph, int points, int location, int record);

/* a + b or a - b, if b is a multiple of one point that can join a recent term of a; and otherwise 0. */
int add_point_term(struct graph *graph, int a, int b, bool subtracts);

#endif
