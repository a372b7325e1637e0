/* Finds a mesh's neighbours, and refuses a broken one. */
#include "support/mesh.h"

#include "support/hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void mesh_refuse(struct arena *arena, const struct mesh *mesh, const struct mesh_cell *cell, const char *cause) {
  fail(arena->error, FAULT_INPUT, "%s: element %" PRId64 " %s", mesh->path, cell->label, cause);
}

/* Whether the ends of one edge lie clearly on both sides of the line through another. */
static bool straddles(const struct mesh *mesh, const struct mesh_cell *cell, int edge, int line) {
  struct vector2 start = corner_position(mesh, cell, line),
                 along = vector_difference(corner_position(mesh, cell, line + 1), start);
  double first = vector_cross(along, vector_difference(corner_position(mesh, cell, edge), start)),
         second = vector_cross(along, vector_difference(corner_position(mesh, cell, edge + 1), start));
  return (first < 0) != (second < 0) && LESSER(fabs(first), fabs(second)) > 1e-6 * cell->area;
}

/* A crossed cell makes its neighbours overlap, and yet leaves no trace in the mesh's outline. */
static bool crosses_itself(const struct mesh *mesh, const struct mesh_cell *cell) {
  for (int i = 0; i < cell->count; i++)
    for (int j = i + 2; j < cell->count - !i; j++)
      if (straddles(mesh, cell, i, j) && straddles(mesh, cell, j, i)) return true;
  return false;
}

/* Sums are taken about the first corner, since a map's coordinates can be far larger than its cells. */
static double plane_measure_cell(struct arena *arena, const struct mesh *mesh, struct mesh_cell *cell) {
  struct vector2 origin = corner_position(mesh, cell, 0), moment = {0, 0};
  double twice = 0, squares = 0;
  for (int i = 0; i < cell->count; i++) {
    struct vector2 a = corner_position(mesh, cell, i), b = corner_position(mesh, cell, i + 1);
    double cross = (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
    if (a.x == b.x && a.y == b.y) mesh_refuse(arena, mesh, cell, "has two corners at one point");
    twice += cross;
    squares += (b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y);
    moment.x += cross * ((a.x - origin.x) + (b.x - origin.x));
    moment.y += cross * ((a.y - origin.y) + (b.y - origin.y));
  }
  if (!(fabs(twice) > 1e-14 * squares)) mesh_refuse(arena, mesh, cell, "has no area");
  cell->area = fabs(twice) / 2;
  cell->centre = (struct vector2){origin.x + moment.x / (3 * twice), origin.y + moment.y / (3 * twice)};
  if (crosses_itself(mesh, cell)) mesh_refuse(arena, mesh, cell, "has edges that cross, so it overlaps itself");
  return twice;
}

static void measure_cell(struct arena *arena, struct mesh *mesh, int index) {
  struct mesh_cell *cell = &mesh->cells.at[index];
  bool is_clockwise = (is_sphere(mesh) ? sphere_measure_cell : plane_measure_cell)(arena, mesh, cell) < 0;
  for (int i = 1; is_clockwise && i < cell->count - i; i++) {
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
  const struct mesh_cell *cells[] = {&mesh->cells.at[edge[0].cell], &mesh->cells.at[edge[1].cell]};
  struct mesh_corner *corners[] = {&mesh->corners.at[edge[0].corner], &mesh->corners.at[edge[1].corner]};
  if (left > 2 && edge[2].nodes == edge->nodes)
    mesh_refuse(arena, mesh, &mesh->cells.at[edge[2].cell],
                format(arena, "shares an edge with both %" PRId64 " and %" PRId64 "; an edge has at most two cells",
                       cells[0]->label, cells[1]->label));
  if (corners[0]->node == corners[1]->node)
    mesh_refuse(arena, mesh, cells[0],
                format(arena, "overlaps element %" PRId64 " near (%.10g, %.10g)", cells[1]->label, cells[0]->centre.x,
                       cells[0]->centre.y));
  for (int i = 0; i < 2; i++) {
    corners[i]->beyond = edge[!i].cell;
    corners[i]->twin = edge[!i].corner - cells[!i]->first;
  }
}

static void find_neighbours(struct arena *arena, struct mesh *mesh, const struct half_edge *edges) {
  int count = mesh->corners.count;
  for (int i = 0; i < count; i++) mesh->corners.at[i].beyond = -1;
  for (int i = 0; i + 1 < count; i++)
    if (edges[i].nodes == edges[i + 1].nodes) join(arena, mesh, &edges[i], count - i);
}

static int compare_groups(const void *a, const void *b) {
  return ((const struct mesh_line *)a)->group - ((const struct mesh_line *)b)->group;
}

/* The side that has one more group. Groups come in rising order, so each set is made only once. */
static int side_with(struct arena *arena, struct mesh *mesh, struct table *known, int side, int group) {
  if (!side) return group;
  if (mesh->sides.at[side].group == group) return side;
  int key[] = {side, group}, larger = table_get(known, key, sizeof key);
  if (larger >= 0) return larger;
  table_put(known, key, sizeof key, mesh->sides.count);
  APPEND(arena, mesh->sides, (struct mesh_side){.group = group, .rest = side});
  return mesh->sides.count - 1;
}

/* A named line between two cells is no wall, and is ignored. */
static void find_sides(struct arena *arena, struct arena *scratch, struct mesh *mesh, const struct half_edge *edges) {
  struct table known = {.arena = scratch};
  mesh->is_wall = NEW(arena, bool, mesh->groups.count);
  for (int group = 0; group < mesh->groups.count; group++)
    APPEND(arena, mesh->sides, (struct mesh_side){.group = group, .rest = -1});
  if (mesh->lines.count) qsort(mesh->lines.at, mesh->lines.count, sizeof *mesh->lines.at, compare_groups);
  for (const struct mesh_line *line = mesh->lines.at; line < mesh->lines.at + mesh->lines.count; line++) {
    const struct half_edge key = {.nodes = pair_of(line->nodes[0], line->nodes[1])},
                           *edge = bsearch(&key, edges, mesh->corners.count, sizeof key, compare_edges);
    int *beyond = edge ? &mesh->corners.at[edge->corner].beyond : NULL;
    if (beyond && *beyond < 0) *beyond = -1 - side_with(arena, mesh, &known, -1 - *beyond, line->group);
  }
}

static void note_wall(struct mesh *mesh, int side) {
  mesh->has_walls = mesh->sides.at[side].has_walls = true;
  for (; side >= 0; side = mesh->sides.at[side].rest) mesh->is_wall[mesh->sides.at[side].group] = true;
}

static void survey_edges(struct arena *arena, struct mesh *mesh, int index) {
  struct mesh_cell *cell = &mesh->cells.at[index];
  mesh->most_edges = GREATER(mesh->most_edges, cell->count);
  mesh->fewest_edges = index ? LESSER(mesh->fewest_edges, cell->count) : cell->count;
  for (int i = 0; i < cell->count; i++) {
    int beyond = corner_of(mesh, cell, i)->beyond;
    double conductance = mesh_measure(mesh, cell, EDGE_CONDUCTANCE, i);
    if (!(conductance > 0) || isinf(conductance))
      mesh_refuse(arena, mesh, cell, "is so bent that its centre lies beyond an edge");
    if (beyond >= 0) continue;
    note_wall(mesh, -1 - beyond);
    cell->needs_ghosts = mesh_needs_ghosts(mesh, cell);
  }
}

void mesh_prepare(struct arena *arena, struct mesh *mesh, bool slits) {
  if (!mesh->cells.count)
    fail(arena->error, FAULT_INPUT,
         "%s has no triangles or quadrilaterals; mesh it with gmsh -2, and if it has physical groups, put the surface "
         "in one",
         mesh->path);
  if (mesh->cells.count > MOST_MESH_CELLS) fail(arena->error, FAULT_INPUT, "%s has more than 2^24 cells", mesh->path);
  struct arena *scratch = arena_child(arena);
  for (int c = 0; c < mesh->cells.count; c++) measure_cell(scratch, mesh, c);
  if (is_sphere(mesh)) sphere_measure_edges(arena, mesh);
  const struct half_edge *edges = sorted_edges(scratch, mesh);
  find_neighbours(scratch, mesh, edges);
  mesh_join_seams(scratch, mesh);
  find_sides(arena, scratch, mesh, edges);
  arena_clear(scratch);
  for (int c = 0; c < mesh->cells.count; c++) survey_edges(scratch, mesh, c);
  (is_sphere(mesh) ? sphere_check_overlaps : mesh_check_overlaps)(scratch, mesh, slits);
  arena_clear(scratch);
}

/* Of the corners' positions, and of where the seams lead. */
uint64_t mesh_hash(const struct mesh *mesh) {
  uint64_t hash = is_sphere(mesh) ? hash_bytes(0, &mesh->radius, sizeof mesh->radius) : 0;
  for (const struct mesh_cell *cell = mesh->cells.at; cell < mesh->cells.at + mesh->cells.count; cell++)
    for (int i = 0; i < cell->count; i++) {
      const struct mesh_corner *corner = corner_of(mesh, cell, i);
      hash = hash_bytes(hash, &mesh->nodes.at[corner->node], sizeof(struct vector2));
      if (is_seam(mesh, cell, i)) hash = hash_bytes(hash, &corner->beyond, sizeof corner->beyond);
    }
  return hash;
}
