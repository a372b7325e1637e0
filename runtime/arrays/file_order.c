/* Numbers as files hold them, to and from the store's arrays. A mesh has its cells in another order there. */
#include "runtime/arrays/store.h"

#include <string.h>

struct box points_to_fill(const struct pool *pool, struct box box) {
  struct box hull = EMPTY_BOX;
  for (int p = 0; p < pool->parts.count; p++) hull = box_hull(hull, box_overlap(pool->parts.at[p].own, box));
  return pool->placement->grid->mesh ? box : hull;
}

static void order_cells(struct arena *scratch, const struct mesh *mesh, double *values, int64_t levels) {
  double *level = NEW(scratch, double, mesh->cells.count);
  for (int64_t z = 0; z < levels; z++, values += mesh->cells.count) {
    memcpy(level, values, mesh->cells.count * sizeof *level);
    for (int place = 0; place < mesh->cells.count; place++) values[place] = level[mesh->order[place]];
  }
}

void store_fill(struct store *store, struct arena *scratch, struct buffer *buffer, double *values, struct box box) {
  if (store->domain->mesh) order_cells(scratch, store->domain->mesh, values, box_size(&box, 2));
  for (int64_t i = 0; i < box_volume(&box) && store->domain->single; i++)
    memcpy((float *)values + i, &(float){(float)values[i]}, sizeof(float));
  store_transfer(store, buffer, &(struct outside){values, layout_dense(box), false}, box, false);
}

struct array_source mesh_source(struct arena *arena, const struct mesh *mesh, struct array_source stored) {
  size_t size = stored.single ? 4 : 8;
  char *values = arena_allocate(arena, box_volume(&stored.box), size);
  for (struct box piece = EMPTY_BOX; next_piece(&stored.box, &piece);) {
    const char *next = stored.read(&stored, piece);
    FOR_POINTS(point, piece) {
      memcpy(values + (point[2] * mesh->cells.count + mesh->order[point[0]]) * size, next, size);
      next += size;
    }
  }
  return memory_source(stored.dimensions == 1 ? 1 : 2, (struct box){{0}, {stored.box.hi[0], stored.box.hi[2]}},
                       stored.single, values);
}
