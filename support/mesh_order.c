/* Gives each cell of a mesh its place in the arrays. */
#include "support/mesh.h"

#include <math.h>

/* Gives places from `first` on to all that can be reached from a cell, nearest first, and returns the next place. */
static int spread_from(struct mesh *mesh, int start, int first) {
  int end = first;
  mesh->order[end] = start;
  mesh->cells.at[start].place = end++;
  for (int place = first; place < end; place++) {
    const struct mesh_cell *cell = &mesh->cells.at[mesh->order[place]];
    for (int i = 0; i < cell->count; i++) {
      int beyond = corner_of(mesh, cell, i)->beyond;
      if (beyond < 0 || mesh->cells.at[beyond].place >= 0) continue;
      mesh->order[end] = beyond;
      mesh->cells.at[beyond].place = end++;
    }
  }
  return end;
}

/* Cuthill and McKee's order, from a far end of each connected piece. Neighbours then lie about a mesh's width apart,
 * so that to the scheduler it is a line with a limited access distance. */
static void order_by_fronts(struct mesh *mesh) {
  for (int c = 0; c < mesh->cells.count; c++) mesh->cells.at[c].place = -1;
  for (int c = 0, first = 0; c < mesh->cells.count; c++) {
    if (mesh->cells.at[c].place >= 0) continue;
    int end = spread_from(mesh, c, first);
    for (int place = first; place < end; place++) mesh->cells.at[mesh->order[place]].place = -1;
    first = spread_from(mesh, mesh->order[end - 1], first);
  }
}

/* Squares of about a cell's size, over the whole mesh. */
struct lattice {
  const struct mesh *mesh;
  struct vector2 corner;
  double side;
};

static void locate_centre(const void *context, int cell, uint32_t position[2]) {
  const struct lattice *lattice = context;
  struct vector2 centre = mesh_flat_centre(lattice->mesh, &lattice->mesh->cells.at[cell]);
  position[0] = (uint32_t)fmin((centre.x - lattice->corner.x) / lattice->side, 0x1p28);
  position[1] = (uint32_t)fmin((centre.y - lattice->corner.y) / lattice->side, 0x1p28);
}

int *mesh_order_by_centres(struct arena *arena, const struct mesh *mesh, enum storage storage) {
  struct lattice lattice = {mesh, {INFINITY, INFINITY}, 0};
  for (const struct mesh_cell *cell = mesh->cells.at; cell < mesh->cells.at + mesh->cells.count; cell++) {
    struct vector2 centre = mesh_flat_centre(mesh, cell);
    lattice.corner = (struct vector2){fmin(lattice.corner.x, centre.x), fmin(lattice.corner.y, centre.y)};
    lattice.side += sqrt(cell->area) / mesh->cells.count;
  }
  return order_along_curve(arena, storage, mesh->cells.count, locate_centre, &lattice);
}

void mesh_order(struct arena *arena, struct mesh *mesh, enum storage storage) {
  if (storage) {
    mesh->order = mesh_order_by_centres(arena, mesh, storage);
    for (int place = 0; place < mesh->cells.count; place++) mesh->cells.at[mesh->order[place]].place = place;
  } else {
    mesh->order = NEW(arena, int, mesh->cells.count);
    order_by_fronts(mesh);
  }
  for (int place = 0; place < mesh->cells.count; place++)
    for (int edge = 0; edge < mesh->most_edges; edge++)
      mesh->distance = GREATER(mesh->distance, mesh_beyond(mesh, place, edge) - place);
}

int mesh_beyond(const struct mesh *mesh, int place, int edge) {
  const struct mesh_cell *cell = &mesh->cells.at[mesh->order[place]];
  int beyond = edge < cell->count ? corner_of(mesh, cell, edge)->beyond : -1;
  return beyond < 0 ? place : mesh->cells.at[beyond].place;
}
