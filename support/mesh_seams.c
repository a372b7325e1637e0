/* Joins the walls of periodic curves to the walls that they copy. */
#include "support/hash.h"
#include "support/mesh.h"

struct seams {
  struct arena *arena;
  struct mesh *mesh;
  struct table masters; /* by a curve and a node of it */
  struct table walls;   /* by the nodes at its start and end: the cell times MOST_CELL_EDGES, plus the edge */
  int_list *adjoining;  /* by node: the other ends of its walls */
  bool *is_point;       /* by node: whether the file pairs it by itself, as it does the ends of curves */
};

static int look_up(const struct table *table, int a, int b) { return table_get(table, (int[]){a, b}, 2 * sizeof(int)); }

static void enter(struct table *table, int a, int b, int value) {
  if (look_up(table, a, b) < 0) table_put(table, (int[]){a, b}, 2 * sizeof(int), value);
}

static void index_walls(struct seams *seams) {
  const struct mesh *mesh = seams->mesh;
  for (int c = 0; c < mesh->cells.count; c++) {
    const struct mesh_cell *cell = &mesh->cells.at[c];
    for (int i = 0; i < cell->count; i++) {
      if (corner_of(mesh, cell, i)->beyond >= 0) continue;
      int from = corner_of(mesh, cell, i)->node, to = corner_of(mesh, cell, i + 1)->node;
      enter(&seams->walls, from, to, c * MOST_CELL_EDGES + i);
      APPEND(seams->arena, seams->adjoining[from], to);
      APPEND(seams->arena, seams->adjoining[to], from);
    }
  }
}

/* Whether the edge from a copied node to `end` is that from its master to `master`, but for a shift. */
static bool is_shifted(const struct mesh *mesh, struct mesh_copy copy, int end, int master) {
  struct vector2 own = vector_difference(mesh->nodes.at[end], mesh->nodes.at[copy.node]),
                 other = vector_difference(mesh->nodes.at[master], mesh->nodes.at[copy.master]);
  return vector_length(vector_difference(own, other)) < 1e-4 * vector_length(own);
}

/* The master of the next node along a curve, or -1. Some files list a curve's ends only among the points. */
static int master_of(const struct seams *seams, struct mesh_copy copy, int end) {
  int master = look_up(&seams->masters, copy.curve, end);
  if (master >= 0 || seams->is_point[copy.node] || !seams->is_point[end]) return master;
  const int_list *candidates = &seams->adjoining[copy.master];
  for (int i = 0; i < candidates->count; i++)
    if (is_shifted(seams->mesh, copy, end, candidates->at[i])) master = candidates->at[i];
  return master;
}

static struct mesh_corner *corner_at(const struct mesh *mesh, int wall) {
  return corner_of(mesh, &mesh->cells.at[wall / MOST_CELL_EDGES], wall % MOST_CELL_EDGES);
}

static _Noreturn void refuse_wall(const struct seams *seams, int wall, const char *cause) {
  mesh_refuse(seams->arena, seams->mesh, &seams->mesh->cells.at[wall / MOST_CELL_EDGES],
              format(seams->arena,
                     "is on a periodic curve that %s; `mesh.periodic = false` makes all such curves walls", cause));
}

static void attach(const struct seams *seams, int wall, int other) {
  struct mesh_corner *corner = corner_at(seams->mesh, wall);
  if (corner->beyond >= 0 && corner->beyond * MOST_CELL_EDGES + corner->twin != other)
    refuse_wall(seams, wall, "is paired with two others");
  corner->beyond = other / MOST_CELL_EDGES;
  corner->twin = other % MOST_CELL_EDGES;
}

/* A copy of an inner line, or of a wall that faces the same way, only repeats a pattern of cells, and joins nothing. */
static void join_wall(const struct seams *seams, struct mesh_copy copy, int end) {
  int master = master_of(seams, copy, end), leaving = look_up(&seams->walls, copy.node, end);
  int own = leaving >= 0 ? leaving : look_up(&seams->walls, end, copy.node);
  int outgoing = look_up(&seams->walls, copy.master, master), incoming = look_up(&seams->walls, master, copy.master);
  if (outgoing < 0 && incoming < 0) return;
  if (!is_shifted(seams->mesh, copy, end, master))
    refuse_wall(seams, own,
                "is a turned, mirrored or stretched copy of its partner, and only shifted sides can be joined");
  int facing = leaving >= 0 ? incoming : outgoing;
  if (facing < 0) return;
  attach(seams, own, facing);
  attach(seams, facing, own);
}

void mesh_join_seams(struct arena *scratch, struct mesh *mesh) {
  if (!mesh->copies.count) return;
  struct seams seams = {scratch,
                        mesh,
                        {.arena = scratch},
                        {.arena = scratch},
                        NEW(scratch, int_list, mesh->nodes.count),
                        NEW(scratch, bool, mesh->nodes.count)};
  const struct mesh_copy *end = mesh->copies.at + mesh->copies.count;
  index_walls(&seams);
  for (const struct mesh_copy *copy = mesh->copies.at; copy < end; copy++) {
    if (copy->curve >= 0) enter(&seams.masters, copy->curve, copy->node, copy->master);
    else seams.is_point[copy->node] = seams.is_point[copy->master] = true;
  }
  for (const struct mesh_copy *copy = mesh->copies.at; copy < end; copy++)
    for (int i = 0; copy->curve >= 0 && i < seams.adjoining[copy->node].count; i++)
      join_wall(&seams, *copy, seams.adjoining[copy->node].at[i]);
}
