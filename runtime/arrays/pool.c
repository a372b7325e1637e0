#include "runtime/arrays/pool.h"

#include "support/invariant.h"

static size_t array_bytes(const struct pool *pool, const struct part *part) {
  return (pool->packing ? lay_out_slabs(pool->packing, &part->layout).elements : part->layout.elements) *
         grid_element_size(part->placement->grid);
}

double pool_buffer_bytes(const struct pool *pool) {
  return pool->parts.count ? (double)pool->parts.count * (double)array_bytes(pool, pool->parts.at) : 0;
}

/* Parts on one device share its memory, and so may the ranks of one machine. */
static void expect_room(const struct pool *pool, int count) {
  for (const struct part *part = pool->parts.at; part < pool->parts.at + pool->parts.count; part++) {
    double sharers = 0;
    for (int q = 0; q < pool->parts.count; q++) sharers += pool->parts.at[q].workers == part->workers;
    sharers *= part->workers->kind < WORKER_CUDA ? pool->ranks->local_count : part->workers->sharers;
    workers_expect_room(part->workers, sharers * count * (double)array_bytes(pool, part));
  }
}

static void allocate_buffer(struct arena *arena, void *context) {
  struct buffer *buffer = context;
  struct pool *pool = buffer->pool;
  MAKE_ROOM(pool->arena, pool->buffers);
  buffer->arena = arena;
  buffer->arrays = NEW(arena, struct array, pool->parts.count);
  for (int p = 0; p < pool->parts.count; p++)
    buffer->arrays[p] = array_new(arena, &pool->parts.at[p], array_bytes(pool, &pool->parts.at[p]));
}

void pool_reserve(struct pool *pool, int count) {
  if (count <= pool->buffers.count) return;
  expect_room(pool, count);
  while (pool->buffers.count < count) {
    struct buffer *buffer = arena_copy(pool->arena, &(struct buffer){.pool = pool}, sizeof *buffer);
    ranks_prepare(pool->ranks, pool->arena, allocate_buffer, buffer);
    APPEND(pool->arena, pool->buffers, buffer);
    for (int p = 0; p < pool->parts.count; p++)
      if (pool->parts.at[p].engine && !pool->packing) engine_touch(&pool->parts.at[p], &buffer->arrays[p]);
  }
}

void pool_reserve_idle(struct pool *pool, int count) {
  for (int i = 0; i < pool->buffers.count; i++) {
    INVARIANT(pool->arena->error, pool->buffers.at[i]->users >= 0);
    count += pool->buffers.at[i]->users > 0;
  }
  pool_reserve(pool, count);
}

void pool_trim(struct pool *pool, int count) {
  for (int i = pool->buffers.count - 1; i >= 0 && pool->buffers.count > count; i--) {
    if (pool->buffers.at[i]->users) continue;
    arena_clear(pool->buffers.at[i]->arena);
    pool->buffers.at[i] = pool->buffers.at[--pool->buffers.count];
  }
}

struct buffer *pool_acquire(struct pool *pool) {
  int idle = 0;
  while (idle < pool->buffers.count && pool->buffers.at[idle]->users) idle++;
  INVARIANT(pool->arena->error, idle < pool->buffers.count);
  pool->buffers.at[idle]->halo = (struct box){{0}, {0}};
  return buffer_use(pool->buffers.at[idle]);
}

struct buffer *pool_borrow(struct pool *pool) {
  struct array array = array_borrowed(pool->arena, pool->parts.at);
  return arena_copy(pool->arena, &(struct buffer){pool, arena_copy(pool->arena, &array, sizeof array), .users = 1},
                    sizeof(struct buffer));
}

struct buffer *buffer_use(struct buffer *buffer) {
  if (buffer) buffer->users++;
  return buffer;
}

void store_release(struct buffer *buffer) {
  if (buffer) buffer->users--;
}

void buffers_trade(struct buffer *a, struct buffer *b) {
  struct buffer old = *a;
  a->arrays = b->arrays;
  a->arena = b->arena;
  b->arrays = old.arrays;
  b->arena = old.arena;
}
