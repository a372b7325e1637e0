/* Operators on a mesh. */
#ifndef PIPELINES_OPERATORS_MESH_OPERATORS_H
#define PIPELINES_OPERATORS_MESH_OPERATORS_H

#include "pipelines/lower/mesh.h"
#include "pipelines/operators/operators.h"

/* mesh_walls.c */
/* A value in the cell beyond an edge, and at a wall in the cell itself. */
int gather(struct lowering *lowering, int node, int edge);
/* The same with ghosts at walls, whose data are taken opposite the cell's centre. */
int across(const struct call *call, int node, int edge);
/* `wall` where the edge is one, and `inner` elsewhere. */
int by_wall(struct lowering *lowering, int edge, int wall, int inner);
/* A value at a wall's midpoint, from its fields' values there. Where a rule leaves those open, they are the cell's own
 * as far as the rule allows, or with `sloping` follow the cell's gradient along the wall. */
int on_wall(const struct call *call, int node, int edge, bool sloping);

/* `given` at the walls where a field in f has a Dirichlet rule, and `other` elsewhere. */
int by_given_value(const struct call *call, int f, int edge, int given, int other);

/* open_edges.c */
struct value bind_edge(struct lowering *lowering, struct value value, int edge);

/* mesh_operators.c */
/* `sum`, which is empty if 0, plus the change in f over this cell's share of an edge's drift. */
int add_drift(const struct call *call, int sum, int f, int edge);
struct value lower_over_edges(const struct scope *scope, const struct expression *at);
struct value lower_across(const struct call *call);
struct value lower_mesh_laplace(const struct call *call);
struct value lower_mesh_grad(const struct call *call);
struct value lower_mesh_div(const struct call *call);
operator_function lower_mesh_diffuse, lower_mesh_curl;

#endif
