/* Lowering on a mesh. Its cells lie along the graph's x axis and its levels along z. */
#ifndef PIPELINES_LOWER_MESH_H
#define PIPELINES_LOWER_MESH_H

#include "pipelines/lower/lower.h"

/* The axis of one point, whose walls stand for the mesh's. */
enum { EDGE_AXIS = 1 };

/* In place of an edge's number, outside over_edges. */
enum { OPEN_EDGE = 2 * LAST_EDGE_FLAG };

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
/* Remembers what named a node of the open edge, and refuses a program that demands such a node. */
void note_open_edge(struct lowering *lowering, int node, const struct expression *at);
void expect_bound_edges(const struct lowering *lowering, const struct box *demand);
/* The node of a built-in name of meshes, or 0. */
int mesh_name(const struct scope *scope, const struct expression *name);

/* mesh_sides.c */
void expect_mesh_sides(struct lowering *lowering, const struct setting *boundary);
/* The rule that a field or task has on one of the mesh's sides, and its ghost across the edge in the mark's scope. */
struct side_rule {
  struct setting *setting;
  int ghost;
  bool gives_value;
};
struct side_rule side_rule(struct lowering *lowering, const struct mark *mark, int side);
/* Marks a field or task, so that its rules can be found when it is read across an edge. */
struct value add_mesh_walls(const struct scope *scope, struct wall_scope wall);

/* boundary.c: one rule, across the edge in the mark's scope. */
struct side_rule edge_rule(const struct mark *mark, struct setting *rule);

#endif
