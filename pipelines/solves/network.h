/* Multigrid works on a stand-in for an equation: a network of conductances between neighbours along the axes, which
 * spreads and drifts as the equation's own stencil does. Every such network is well behaved, whatever the equation is,
 * and joining its points in pairs gives another. The Krylov method around it sees the true equation. */
#ifndef PIPELINES_SOLVES_NETWORK_H
#define PIPELINES_SOLVES_NETWORK_H

#include "pipelines/solves/builder.h"

/* At each point, (mass + the sum of `walls`) x + the sum of each link times (x - the neighbour's x). */
struct network {
  int grid;
  struct box box;
  int links[AXES][2]; /* down and up; a symmetric network has only the latter */
  int walls[AXES];    /* conductances to places where x is 0 */
  int mass;
};

/* The finest network, and how an equation is scaled to be like it. */
struct stand_in {
  struct network network;
  int partner;    /* the other part of a complex equation, or the equation itself */
  int factors[2]; /* of the equation's own residual, and of its partner's */
  int is_linked;  /* a condition, or 0 if all points are. The others stay out of the network, */
  int lone_size;  /* and have this for a diagonal */
};

struct stand_in find_stand_in(struct builder *builder, int unknown);
/* On a new grid, with the points joined in pairs along some axes. */
struct network coarser_network(const struct builder *builder, const struct network *fine, int halved);
int link_down(struct graph *graph, const struct network *network, int axis);
int network_diagonal(struct graph *graph, const struct network *network);

/* On a coarser grid, the sum over each point's children. With an axis, over those on one side along it alone. */
int restricted(struct graph *graph, int grid, int node, int axis, int side);

#endif
