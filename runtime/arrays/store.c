#include "runtime/arrays/store.h"

#include <string.h>

enum { TASKS_IN_FLIGHT = 16 };

void store_assign(struct store *store, int slot, struct buffer *buffer) {
  store_release(store->slots[slot]);
  store->slots[slot] = buffer;
}

struct buffer *store_own_slot(struct store *store, int slot) {
  if (!store->slots[slot] || store->slots[slot]->users > 1) {
    pool_reserve_idle(slot_pool(store, slot), 1);
    store_assign(store, slot, pool_acquire(slot_pool(store, slot)));
  }
  halos_receive(store, store->slots[slot]);
  store->slots[slot]->halo = (struct box){{0}, {0}};
  return store->slots[slot];
}

struct buffer *store_duplicate(struct store *store, struct buffer *buffer) {
  pool_reserve_idle(buffer->pool, 1);
  struct buffer *duplicate = pool_acquire(buffer->pool);
  const struct part *part = buffer->pool->parts.at;
  struct copy copy = copy_of_box(&part->layout, &part->layout, part->layout.box, grid_element_size(store->domain));
  copy.to.memory = duplicate->arrays->memory;
  copy.from.memory = buffer->arrays->memory;
  engine_copy(part, &copy, duplicate->arrays, buffer->arrays);
  store->copied_bytes += box_volume(&part->layout.box) * grid_element_size(store->domain);
  store_release(buffer);
  return duplicate;
}

double store_bytes(const struct store *store) {
  double bytes = 0;
  for (int grid = 0; grid < grid_count(store->graph); grid++)
    bytes += store->pools[grid].buffers.count * pool_buffer_bytes(&store->pools[grid]);
  for (int packing = 1; packing < packing_count(store->graph); packing++)
    bytes += packing_pool(store, packing)->buffers.count * pool_buffer_bytes(packing_pool(store, packing));
  return bytes;
}

void store_abandon(struct store *store) {
  if (store->flight) flight_wait(store->flight, 0, 0);
}

void store_throttle(const struct store *store) {
  int most =
      TASKS_IN_FLIGHT * store->engines.count * (store->engines.count ? store->pools->parts.at->workers->count : 0);
  flight_wait(store->flight, 2 * most, most);
}

static void finish_tasks(struct store *store) {
  halos_receive_all(store);
  if (!store->engines.count) return;
  for (int p = 0; p < store->engines.count; p++) engine_flush(store->engines.at[p], "work");
  flight_wait(store->flight, 0, 0);
  for (int p = 0; p < store->engines.count; p++) engine_check(store->engines.at[p]);
}

void store_wait(struct store *store) {
  finish_tasks(store);
  ranks_call_roll(store->ranks);
}

const st_word *store_tallies(struct store *store, const struct kernel *kernel) {
  int count = kernel->group->tallies;
  for (int p = 0; p < store->engines.count; p++) engine_flush(store->engines.at[p], "work");
  if (kernel->group->machine->gpu && store->ranks->count == 1) flight_watch(store->flight);
  if (count > store->tally_count) {
    store->tallies = NEW(store->arena, st_word, (size_t)count * ST_TALLY_WORDS);
    store->tally_count = count;
  }
  memset(store->tallies, 0, (size_t)count * ST_TALLY_WORDS * sizeof(st_word));
  const struct pool *pool = store_pool(store, kernel->group->placement);
  for (int p = 0; p < pool->parts.count; p++) engine_add_tallies(&pool->parts.at[p], kernel, store->tallies);
  ranks_merge_tallies(store->ranks, store->tallies, count);
  return store->tallies;
}
