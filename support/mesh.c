/* Finds a mesh's neighbours, and refuses a broken one. */
#include "support/mesh.h"

#include "support/hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static _Noreturn void refuse(struct arena *arena, const struct mesh *mesh, int cell, const char *cause) {
  fail(arena->error, FAULT_INPUT, "%s: element %" PRId64 " %s", mesh->path, mesh->cells.at[cell].label, cause);
}

/* Sums are taken about the first corner, since a map's coordinates can be far larger than its cells. */
static void measure_cell(struct arena *arena, struct mesh *mesh, int index) {
  struct mesh_cell *cell = &mesh->cells.at[index];
  struct vector2 origin = corner_position(mesh, cell, 0), moment = {0, 0};
  double twice = 0, squares = 0;
  for (int i = 0; i < cell->count; i++) {
    struct vector2 a = corner_position(mesh, cell, i), b = corner_position(mesh, cell, i + 1);
    double cross = (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
    if (a.x == b.x && a.y == b.y) refuse(arena, mesh, index, "has two corners at one point");
    twice += cross;
    squares += (b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y);
    moment.x += cross * ((a.x - origin.x) + (b.x - origin.x));
    moment.y += cross * ((a.y - origin.y) + (b.y - origin.y));
  }
  if (!(fabs(twice) > 1e-14 * squares)) refuse(arena, mesh, index, "has no area");
  cell->area = fabs(twice) / 2;
  cell->centre = (struct vector2){origin.x + moment.x / (3 * twice), origin.y + moment.y / (3 * twice)};
  for (int i = 1; twice < 0 && i < cell->count - i; i++) {
    struct mesh_corner early = *corner_of(mesh, cell, i);
    *corner_of(mesh, cell, i) = *corner_of(mesh, cell, cell->count - i);
    *corner_of(mesh, cell, cell->count - i) = early;
  }
}

struct half_edge {
  int64_t nodes;
  int cell, corner;
};

static int64_t pair_of(int a, int b) { return (int64_t)LESSER(a, b) << 32 | GREATER(a, b); }

static int compare_edges(const void *a, const void *b) {
  int64_t first = ((const struct half_edge *)a)->nodes, second = ((const struct half_edge *)b)->nodes;
  return (first > second) - (first < second);
}

static struct half_edge *sorted_edges(struct arena *arena, const struct mesh *mesh) {
  struct half_edge *edges = NEW(arena, struct half_edge, mesh->corners.count);
  for (int c = 0; c < mesh->cells.count; c++) {
    const struct mesh_cell *cell = &mesh->cells.at[c];
    for (int i = 0; i < cell->count; i++)
      edges[cell->first + i] = (struct half_edge){
          pair_of(corner_of(mesh, cell, i)->node, corner_of(mesh, cell, i + 1)->node), c, cell->first + i};
  }
  qsort(edges, mesh->corners.count, sizeof *edges, compare_edges);
  return edges;
}

static void join(struct arena *arena, struct mesh *mesh, const struct half_edge *edge, int left) {
  struct mesh_corner *own = &mesh->corners.at[edge[0].corner], *other = &mesh->corners.at[edge[1].corner];
  int64_t label = mesh->cells.at[edge[1].cell].label;
  if (left > 2 && edge[2].nodes == edge->nodes)
    refuse(arena, mesh, edge[2].cell,
           format(arena, "shares an edge with both %" PRId64 " and %" PRId64 "; an edge has at most two cells",
                  mesh->cells.at[edge->cell].label, label));
  if (own->node == other->node) refuse(arena, mesh, edge->cell, format(arena, "overlaps element %" PRId64, label));
  own->beyond = edge[1].cell;
  other->beyond = edge[0].cell;
}

/* A named line between two cells is no wall, and is ignored. */
static void find_neighbours(struct arena *arena, struct mesh *mesh) {
  int count = mesh->corners.count;
  const struct half_edge *edges = sorted_edges(arena, mesh);
  for (int i = 0; i < count; i++) mesh->corners.at[i].beyond = -1;
  for (int i = 0; i + 1 < count; i++)
    if (edges[i].nodes == edges[i + 1].nodes) join(arena, mesh, &edges[i], count - i);
  for (const struct mesh_line *line = mesh->lines.at; line < mesh->lines.at + mesh->lines.count; line++) {
    const struct half_edge key = {.nodes = pair_of(line->nodes[0], line->nodes[1])},
                           *edge = bsearch(&key, edges, count, sizeof key, compare_edges);
    if (edge && mesh->corners.at[edge->corner].beyond == -1) mesh->corners.at[edge->corner].beyond -= line->group;
  }
}

static void survey_edges(struct arena *arena, struct mesh *mesh, int index) {
  const struct mesh_cell *cell = &mesh->cells.at[index];
  mesh->most_edges = GREATER(mesh->most_edges, cell->count);
  mesh->fewest_edges = index ? LESSER(mesh->fewest_edges, cell->count) : cell->count;
  for (int i = 0; i < cell->count; i++) {
    int beyond = corner_of(mesh, cell, i)->beyond;
    double conductance = mesh_measure(mesh, cell, EDGE_CONDUCTANCE, i);
    if (!(conductance > 0) || isinf(conductance))
      refuse(arena, mesh, index, "is so bent that its centre lies beyond an edge");
    if (beyond < 0) mesh->is_wall[-1 - beyond] = true;
  }
}

void mesh_prepare(struct arena *arena, struct mesh *mesh) {
  if (!mesh->cells.count)
    fail(arena->error, FAULT_INPUT,
         "%s has no triangles or quadrilaterals; mesh it with gmsh -2, and if it has physical groups, put the surface "
         "in one",
         mesh->path);
  if (mesh->cells.count > MOST_MESH_CELLS) fail(arena->error, FAULT_INPUT, "%s has more than 2^24 cells", mesh->path);
  struct arena *scratch = arena_child(arena);

  mesh->is_wall = NEW(arena, bool, mesh->groups.count);
  for (int c = 0; c < mesh->cells.count; c++) measure_cell(scratch, mesh, c);
  find_neighbours(scratch, mesh);

  for (int c = 0; c < mesh->cells.count; c++) survey_edges(scratch, mesh, c);
  arena_clear(scratch);
}

uint64_t mesh_hash(const struct mesh *mesh) {
  uint64_t hash = 0;
  for (int i = 0; i < mesh->corners.count; i++)
    hash = hash_bytes(hash, &mesh->nodes.at[mesh->corners.at[i].node], sizeof(struct vector2));
  return hash;
}
