/* Differentiation from graph to graph, in forward mode. Node 0 stands for a tangent that is zero everywhere. */
#ifndef PIPELINES_LOWER_TANGENT_H
#define PIPELINES_LOWER_TANGENT_H

#include "pipelines/graph/build.h"

struct tangents {
  struct graph *graph;
  struct table known; /* by node */
  int first;          /* no node before this one has a seed */
  /* Every term counts by its magnitude. With seeds of 1, a tangent then bounds the sum of its row of the Jacobian. */
  bool are_bounds;
  bool met_jump;   /* something that has a tangent was compared or rounded */
  bool met_opaque; /* or went into an operation with no known derivative, whose tangent was taken as zero */
};

/* Gives a node its tangent, whatever it is made of. All seeds come before the first question. */
void seed_tangent(struct tangents *tangents, int id, int tangent);
/* At a corner it takes one side, and where a slope is infinite, as that of sqrt is at 0, it takes none. */
int tangent_of(struct tangents *tangents, int id);

#endif
