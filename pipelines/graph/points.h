/* Points between those of a grid, for sources and for probes. Their places are counted in cells from the lower corner.
 */
#ifndef PIPELINES_GRAPH_POINTS_H
#define PIPELINES_GRAPH_POINTS_H

#include "pipelines/graph/graph.h"

/* The cells around some points, and the points' linear weights on them. A cell that has any weight is an entry. */
struct footprint {
  int points, corners;
  int *entries;    /* by point, and then by corner; -1 where the weight is 0 */
  double *weights; /* likewise */
  int count;
  int64_t (*cells)[AXES]; /* by entry, in the order of memory */
  struct box box;         /* their hull */
};

/* Of an OP_POINTS node. Between a wall and the first cell centre a source puts everything on that cell, and a probe
 * extrapolates. */
struct footprint source_footprint(struct arena *arena, const struct graph *graph, int points, int location);
struct footprint probe_footprint(struct arena *arena, const struct graph *graph, int points, int location);

/* Adds each point's share to `sums`, which are by entry. Without `amounts`, each is 1. */
void spread_amounts(const struct footprint *footprint, const double *amounts, double *sums);

/* By node: the OP_AT nodes that read a probe, among those that are demanded. */
int_list *probe_readers(struct arena *arena, const struct graph *graph, const struct box *demand);
struct footprint readers_footprint(struct arena *arena, const struct graph *graph, int probe, int_list readers);
/* Sets the readers' `values` from the probe's `samples`, which are by entry. */
void interpolate_readers(const struct footprint *footprint, int_list readers, const double *samples, double *values);

static inline int spread_location(const struct graph *graph, const struct node *spread) {
  return (int)node_at(graph, spread->args[1])->value;
}

/* Receivers' samples wait for the output, and the program does not wait for them. */
static inline bool is_for_receivers(const struct node *probe) { return probe->args[2]; }
static inline bool is_awaited(const struct node *node) { return op_is_reduction(node->op) && !is_for_receivers(node); }

#endif
