#include "runtime/arrays/traces.h"

#include <string.h>

/* Those of a part, unless an earlier part has them too. */
static const struct workers *new_workers(const struct store *store, int p) {
  const struct part *parts = store->pools->parts.at;
  return p && parts[p].workers == parts[p - 1].workers ? NULL : parts[p].workers;
}

static void put(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *elements) {
  if (workers->kind < WORKER_CUDA) memcpy((char *)memory + offset, elements, bytes);
  else workers_put(workers, memory, offset, bytes, elements);
}

void copy_to_devices(struct arena *arena, const struct store *store, struct lookup *lookup) {
  for (int p = 0; p < store->pools->parts.count; p++) {
    const struct workers *workers = new_workers(store, p);
    if (workers)
      lookup->copies[workers->processor.slot] = workers_constant(workers, arena, lookup->data, lookup->bytes);
  }
}

struct enlargement {
  struct store *store;
  struct lookup larger;
  struct arena *arena;
};

static void enlarge(struct arena *arena, void *context) {
  struct enlargement *enlargement = context;
  const struct store *store = enlargement->store;
  const struct lookup *old = &store->traces.memory;
  struct lookup *larger = &enlargement->larger;
  struct arena *scratch = arena_child(arena);
  for (int p = 0; p < store->pools->parts.count; p++, arena_clear(scratch)) {
    const struct workers *workers = new_workers(store, p);
    if (!workers) continue;
    int slot = workers->processor.slot;
    char *contents = NEW(scratch, char, larger->bytes);
    if (old->bytes) memmove(contents, workers_fetch(workers, old->copies[slot], 0, old->bytes, contents), old->bytes);
    larger->copies[slot] = workers_allocate(workers, arena, larger->bytes);
    put(workers, larger->copies[slot], 0, larger->bytes, contents);
  }
  enlargement->arena = arena;
}

int64_t traces_claim(struct store *store, int64_t count) {
  struct traces *traces = &store->traces;
  size_t bytes = (traces->claimed + count + 1) * grid_element_size(store->domain);
  if (bytes > traces->memory.bytes) {
    struct enlargement enlargement = {store, .larger.bytes = GREATER(bytes, traces->memory.bytes / 2 * 3)};
    store_wait(store);
    ranks_prepare(store->ranks, store->arena, enlarge, &enlargement);
    if (traces->arena) arena_clear(traces->arena);
    traces->arena = enlargement.arena;
    traces->memory = enlargement.larger;
  }
  traces->claimed += count;
  return traces->claimed - count;
}

void traces_write(struct store *store, int64_t first, int64_t count, void *elements) {
  size_t size = grid_element_size(store->domain);
  store_wait(store);
  for (int p = 0; p < store->pools->parts.count && count; p++) {
    const struct workers *workers = new_workers(store, p);
    if (workers)
      put(workers, store->traces.memory.copies[workers->processor.slot], first * size, count * size, elements);
  }
}

static int64_t words_for(const struct store *store, int64_t count) {
  return ceil_divide(count * grid_element_size(store->domain), sizeof(st_word));
}

void *room_for_traces(struct arena *arena, const struct store *store, int64_t count) {
  return NEW(arena, st_word, words_for(store, count));
}

void traces_read(struct store *store, int64_t first, int64_t count, void *room) {
  size_t size = grid_element_size(store->domain), bytes = count * size;
  char *merged = room;
  store_wait(store);
  for (int p = 0; p < store->pools->parts.count; p++, arena_clear(store->scratch)) {
    const struct workers *workers = new_workers(store, p);
    if (!workers) continue;
    const char *own = workers_fetch(workers, store->traces.memory.copies[workers->processor.slot], first * size, bytes,
                                    p ? NEW(store->scratch, char, bytes) : merged);
    if (!p && own != merged) memcpy(merged, own, bytes);
    for (size_t i = 0; p && i < bytes; i++) merged[i] = (char)(merged[i] | own[i]);
  }
  if (!store->pools->parts.count) memset(merged, 0, bytes);
  ranks_merge_bits(store->ranks, room, words_for(store, count));
}
