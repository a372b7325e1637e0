#include "runtime/arrays/store.h"

#include <string.h>

enum { TASKS_IN_FLIGHT = 16 };

static size_t array_bytes(const struct store *store, const struct part *part) {
  return part->layout.elements * grid_element_size(store->domain);
}

/* Parts on one device share its memory, and so may the ranks of one machine. */
static void expect_room(const struct store *store, int count) {
  for (int p = 0; p < store->parts.count; p++) {
    const struct workers *workers = store->parts.at[p].workers;
    double sharers = 0;
    for (int q = 0; q < store->parts.count; q++) sharers += store->parts.at[q].workers == workers;
    if (workers->kind < WORKER_CUDA) sharers *= store->ranks->local_count;
    workers_expect_room(workers, sharers * count * (double)array_bytes(store, &store->parts.at[p]));
  }
}

struct new_array {
  struct store *store;
  struct buffer *buffer;
};

static void allocate_array(struct arena *arena, void *context) {
  struct new_array *array = context;
  struct store *store = array->store;
  MAKE_ROOM(store->arena, store->buffers);
  array->buffer->memory = NEW(store->arena, void *, store->parts.count);
  for (int p = 0; p < store->parts.count; p++)
    array->buffer->memory[p] =
        workers_allocate(store->parts.at[p].workers, arena, array_bytes(store, &store->parts.at[p]));
}

void store_reserve(struct store *store, int count) {
  if (count <= store->buffers.count) return;
  expect_room(store, count);
  while (store->buffers.count < count) {
    struct buffer *buffer = NEW(store->arena, struct buffer, 1);
    ranks_prepare(store->ranks, store->arena, allocate_array, &(struct new_array){store, buffer});
    APPEND(store->arena, store->buffers, buffer);
    for (int p = 0; p < store->parts.count; p++)
      if (store->parts.at[p].engine) engine_touch(store->parts.at[p].engine, buffer->memory[p]);
  }
}

void store_reserve_idle(struct store *store, int count) {
  for (int i = 0; i < store->buffers.count; i++) count += store->buffers.at[i]->users > 0;
  store_reserve(store, count);
}

struct buffer *store_acquire(struct store *store) {
  struct buffer **idle = store->buffers.at;
  while ((*idle)->users) idle++;
  (*idle)->users = 1;
  (*idle)->halo = (struct box){{0}, {0}};
  return *idle;
}

void store_release(struct buffer *buffer) {
  if (buffer) buffer->users--;
}

void store_assign(struct store *store, int slot, struct buffer *buffer) {
  store_release(store->slots[slot]);
  store->slots[slot] = buffer;
}

struct buffer *store_borrow(struct store *store) {
  return arena_copy(store->arena, &(struct buffer){NEW(store->arena, void *, 1), 1, .borrowed = true},
                    sizeof(struct buffer));
}

struct buffer *store_own_slot(struct store *store, int slot) {
  if (!store->slots[slot] || store->slots[slot]->users > 1) {
    store_reserve_idle(store, 1);
    store_assign(store, slot, store_acquire(store));
  }
  halos_receive(store);
  store->slots[slot]->halo = (struct box){{0}, {0}};
  return store->slots[slot];
}

/* Only borrowed buffers need this, and they have one part. */
struct buffer *store_duplicate(struct store *store, struct buffer *buffer) {
  store_reserve_idle(store, 1);
  struct buffer *duplicate = store_acquire(store);
  const struct layout *layout = &store->parts.at->layout;
  struct copy copy = copy_of_box(layout, layout, layout->box, grid_element_size(store->domain));
  copy.to.memory = duplicate->memory[0];
  copy.from.memory = buffer->memory[0];
  engine_copy(store->parts.at->engine, &copy);
  store->copied_bytes += box_volume(&layout->box) * grid_element_size(store->domain);
  store_release(buffer);
  return duplicate;
}

void store_abandon(struct store *store) {
  if (store->flight) flight_wait(store->flight, 0, 0);
}

void store_throttle(const struct store *store) {
  int most = TASKS_IN_FLIGHT * store->parts.count * (store->parts.count ? store->parts.at->workers->count : 0);
  flight_wait(store->flight, 2 * most, most);
}

static void finish_tasks(struct store *store) {
  halos_receive(store);
  if (!store->parts.count || !store->parts.at->engine) return;
  for (int p = 0; p < store->parts.count; p++) engine_flush(store->parts.at[p].engine, "work");
  flight_wait(store->flight, 0, 0);
  for (int p = 0; p < store->parts.count; p++) engine_check(store->parts.at[p].engine);
}

void store_wait(struct store *store) {
  finish_tasks(store);
  ranks_call_roll(store->ranks);
}

const st_word *store_tallies(struct store *store, const struct kernel *kernel) {
  int count = kernel->group->tallies;
  finish_tasks(store);
  if (count > store->tally_count) {
    store->tallies = NEW(store->arena, st_word, (size_t)count * ST_TALLY_WORDS);
    store->tally_count = count;
  }
  memset(store->tallies, 0, (size_t)count * ST_TALLY_WORDS * sizeof(st_word));
  for (int p = 0; p < store->parts.count; p++) engine_add_tallies(store->parts.at[p].engine, kernel, store->tallies);
  ranks_merge_tallies(store->ranks, store->tallies, count);
  return store->tallies;
}
