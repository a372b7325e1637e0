#include "support/order.h"

#include <stdlib.h>

enum { STRETCH = 32 }; /* cells of a row that stay together, so that a warp's loads join */

static uint64_t interleave(uint32_t x, uint32_t y) {
  uint64_t bits = 0;
  for (int bit = 0; (x | y) >> bit; bit++) bits |= (uint64_t)((x >> bit & 1) | (y >> bit & 1) << 1) << 2 * bit;
  return bits;
}

static uint64_t distance_along(enum storage storage, const uint32_t position[2]) {
  if (storage == STORAGE_ZCURVE) return interleave(position[0], position[1]);
  if (storage == STORAGE_STRETCHED)
    return interleave(position[0] / STRETCH, position[1]) * STRETCH + position[0] % STRETCH;
  return (uint64_t)position[1] << 32 | position[0];
}

struct stop {
  uint64_t distance;
  int cell;
};

static int compare_stops(const void *a, const void *b) {
  const struct stop *first = a, *second = b;
  if (first->distance != second->distance) return first->distance < second->distance ? -1 : 1;
  return first->cell - second->cell;
}

int *order_along_curve(struct arena *arena, enum storage storage, int count, cell_locator *locate,
                       const void *context) {
  struct arena *scratch = arena_child(arena);
  struct stop *stops = NEW(scratch, struct stop, count);
  int *order = NEW(arena, int, count);
  for (int cell = 0; cell < count; cell++) {
    uint32_t position[2];
    locate(context, cell, position);
    stops[cell] = (struct stop){distance_along(storage, position), cell};
  }
  qsort(stops, count, sizeof *stops, compare_stops);
  for (int place = 0; place < count; place++) order[place] = stops[place].cell;
  arena_clear(scratch);
  return order;
}
