/* A mesh's arrays between the file's order of cells and the store's. Each passes through the host whole. */
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

#include <string.h>

void load_levels(struct stepper *stepper, int slot, const double *numbers) {
  struct store *store = stepper->store;
  const struct mesh *mesh = stepper->pipeline->graph->domain.mesh;
  struct buffer *buffer = store_own_slot(store, slot);
  struct box level = grid_box(store->domain, 0);
  void *row = NEW(&stepper->context->scratch, double, mesh->cells.count);
  store_wait(store);
  for (int64_t z = 0; z < store->domain->cells[2]; z++) {
    for (int place = 0; place < mesh->cells.count; place++) {
      double number = numbers[z * mesh->cells.count + mesh->order[place]];
      if (store->domain->single) ((float *)row)[place] = (float)number;
      else ((double *)row)[place] = number;
    }
    level.lo[2] = level.hi[2] = z;
    store_transfer(store, buffer, &(struct outside){row, layout_dense(level), false}, level, false);
  }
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
