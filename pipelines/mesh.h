/* Lowering on a mesh. Its cells lie along the graph's x axis and its levels along z. */
#ifndef PIPELINES_MESH_H
#define PIPELINES_MESH_H

#include "pipelines/operators.h"

/* The axis of one point, whose walls stand for the mesh's. */
enum { EDGE_AXIS = 1 };

/* Which edge of each cell an expression is about. In boundary data, x and y are `position`. */
struct edge_scope {
  int index;
  int position[2];
};

/* The `storage` of a grid or a mesh. */
static inline enum storage read_storage(struct setting *group) {
  struct setting *storage = setting_find(group, "storage");
  return storage ? setting_keyword(storage, STORAGE_NAMES) : STORAGE_DEFAULT;
}

/* mesh.c */
void mesh_read(struct lowering *lowering);

int mesh_table(struct lowering *lowering, enum mesh_quantity quantity, int edge);
/* The node of a built-in name of meshes, or 0. */
int mesh_name(const struct scope *scope, const struct expression *name);

/* mesh_sides.c */
void expect_mesh_sides(struct lowering *lowering, const struct setting *boundary);
/* The rule that a field or task has on one of the mesh's sides, and its ghost across the edge in the mark's scope. */
struct side_rule {
  struct setting *setting;
  int ghost;
};
struct side_rule side_rule(struct lowering *lowering, const struct mark *mark, int side);

/* mesh_walls.c */
/* Marks a field or task, so that its rules can be found when it is read across an edge. */
struct value add_mesh_walls(const struct scope *scope, struct wall_scope wall);
/* A value in the cell beyond an edge, and at a wall in the cell itself. */
int gather(struct lowering *lowering, int node, int edge);
/* The same with ghosts at walls, whose data are taken opposite the cell's centre. */
int across(const struct call *call, int node, int edge);
/* `wall` where the edge is one, and `inner` elsewhere. */
int by_wall(struct lowering *lowering, int edge, int wall, int inner);
/* A value at a wall's midpoint, from its fields' values there. Where a rule leaves those open, they are the cell's own
 * as far as the rule allows, or with `sloping` follow the cell's gradient along the wall. */
int on_wall(const struct call *call, int node, int edge, bool sloping);

/* boundary.c: the ghost that a rule gives across an edge. */
int edge_ghost(const struct scope *scope, struct wall_scope wall, int component, struct setting *rule);

/* mesh_operators.c */
/* `sum`, which is empty if 0, plus the change in f over this cell's share of an edge's drift. */
int add_drift(const struct call *call, int sum, int f, int edge);
struct value lower_over_edges(const struct scope *scope, const struct expression *at);
struct value lower_across(const struct call *call);
struct value lower_mesh_laplace(const struct call *call);
struct value lower_mesh_grad(const struct call *call);
struct value lower_mesh_div(const struct call *call);

#endif
