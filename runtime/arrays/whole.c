#include "runtime/arrays/whole.h"

/* Of zeros, so that the ranks' bits can be merged. */
static struct outside room_for(struct arena *arena, struct box box) {
  return (struct outside){NEW(arena, st_word, box_volume(&box)), layout_dense(box), false};
}

static void merge_over_ranks(struct store *store, const struct outside *outside) {
  ranks_merge_bits(store->ranks, outside->memory,
                   ceil_divide(outside->layout.elements * grid_element_size(store->domain), sizeof(st_word)));
}

double *fetch_box(struct arena *arena, struct store *store, struct buffer *buffer, struct box box, bool from_all) {
  struct outside outside = room_for(arena, box);
  store_transfer(store, buffer, &outside, box, true);
  if (from_all) merge_over_ranks(store, &outside);
  if (!store->domain->single) return outside.memory;
  double *numbers = NEW(arena, double, outside.layout.elements);
  for (int64_t i = 0; i < outside.layout.elements; i++) numbers[i] = ((const float *)outside.memory)[i];
  return numbers;
}

void put_box(struct arena *scratch, struct store *store, struct buffer *buffer, struct box box, const double *numbers) {
  struct outside outside = {(void *)numbers, layout_dense(box), false};
  if (store->domain->single) {
    float *rounded = outside.memory = NEW(scratch, float, outside.layout.elements);
    for (int64_t i = 0; i < outside.layout.elements; i++) rounded[i] = (float)numbers[i];
  }
  store_transfer(store, buffer, &outside, box, false);
}

void share_copies(struct arena *scratch, struct store *store, struct buffer *buffer) {
  const struct placement *placement = buffer->pool->placement;
  struct box box = grid_box(placement->grid, 0);
  struct outside outside = room_for(scratch, box);
  store_wait(store);
  for (int p = 0; p < buffer->pool->parts.count; p++)
    part_transfer(store, p, buffer, &outside, coarser_share(placement, buffer->pool->parts.at[p].number), true);
  merge_over_ranks(store, &outside);
  store_transfer(store, buffer, &outside, box, false);
}
