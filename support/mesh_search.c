/* Finds the cell that holds a position. The cells lie along Morton's curve, in runs with a bounding box each. Every
 * box of a binary tree holds the two beneath it. */
#include "support/mesh.h"

enum { RUN = 8 };

/* A curved wall bulges beyond its edges, so this much of the way from a cell's centre to its edge is still inside. */
static const double FARTHEST = 1.25;

struct bounds {
  double lo[3], hi[3];
};

struct mesh_index {
  const int *order;
  int leaves;
  struct bounds *tree; /* from 1 on; the children of n are 2 n and 2 n + 1 */
};

static struct bounds around(const struct mesh *mesh, struct vector2 position, double reach) {
  struct vector3 at =
      is_sphere(mesh) ? space_times(mesh->radius, direction_of(position)) : (struct vector3){position.x, position.y, 0};
  return (struct bounds){{at.x - reach, at.y - reach, at.z - reach}, {at.x + reach, at.y + reach, at.z + reach}};
}

static void widen(struct bounds *bounds, struct bounds other) {
  for (int axis = 0; axis < 3; axis++) {
    bounds->lo[axis] = fmin(bounds->lo[axis], other.lo[axis]);
    bounds->hi[axis] = fmax(bounds->hi[axis], other.hi[axis]);
  }
}

static struct bounds cell_bounds(const struct mesh *mesh, const struct mesh_cell *cell) {
  double reach = 0;
  for (int i = 0; i < cell->count; i++)
    reach = fmax(reach, vector_length(mesh_offset(mesh, cell, corner_position(mesh, cell, i))));
  return around(mesh, cell->centre, FARTHEST * reach);
}

void mesh_index_cells(struct arena *arena, struct mesh *mesh) {
  if (mesh->index) return;
  struct mesh_index index = {mesh_order_by_centres(arena, mesh, STORAGE_ZCURVE), .leaves = 1};
  while (index.leaves * RUN < mesh->cells.count) index.leaves *= 2;
  index.tree = NEW(arena, struct bounds, 2 * (size_t)index.leaves);
  for (int n = 1; n < 2 * index.leaves; n++)
    index.tree[n] = (struct bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (int i = 0; i < mesh->cells.count; i++)
    widen(&index.tree[index.leaves + i / RUN], cell_bounds(mesh, &mesh->cells.at[index.order[i]]));
  for (int n = 2 * index.leaves - 1; n > 1; n--) widen(&index.tree[n / 2], index.tree[n]);
  mesh->index = arena_copy(arena, &index, sizeof index);
}

/* How far a position lies from the centre, as a share of the way to the cell's edge in that direction. */
static double share_of_way(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 position) {
  struct vector2 way = mesh_offset(mesh, cell, position),
                 from = mesh_offset(mesh, cell, corner_position(mesh, cell, 0));
  for (int i = 1; i <= cell->count; i++) {
    struct vector2 to = mesh_offset(mesh, cell, corner_position(mesh, cell, i));
    double first = vector_cross(from, way), second = vector_cross(way, to);
    if (first >= 0 && second >= 0) return (first + second) / vector_cross(from, to);
    from = to;
  }
  return INFINITY;
}

struct search {
  const struct mesh *mesh;
  struct vector2 position;
  struct bounds point;
  double least;
  int found;
};

static void search_beneath(struct search *search, int n) {
  const struct mesh *mesh = search->mesh;
  const struct mesh_index *index = mesh->index;
  for (int axis = 0; axis < 3; axis++)
    if (!(search->point.lo[axis] >= index->tree[n].lo[axis] && search->point.lo[axis] <= index->tree[n].hi[axis]))
      return;
  for (int child = 2 * n; child <= 2 * n + 1 && n < index->leaves; child++) search_beneath(search, child);
  for (int i = (n - index->leaves) * RUN, end = LESSER(i + RUN, mesh->cells.count); i >= 0 && i < end; i++) {
    double share = share_of_way(mesh, &mesh->cells.at[index->order[i]], search->position);
    if (share >= search->least) continue;
    search->least = share;
    search->found = index->order[i];
  }
}

const struct mesh_cell *mesh_find_cell(const struct mesh *mesh, struct vector2 position) {
  struct search search = {mesh, position, around(mesh, position, 0), FARTHEST, -1};
  if (!is_sphere(mesh) || fabs(position.y) <= 90) search_beneath(&search, 1);
  return search.found < 0 ? NULL : &mesh->cells.at[search.found];
}
