#include "support/arena.h"

#include <limits.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_BYTES = 0 }; /* a chunk for each allocation, so that overruns are seen */
#else
enum { CHUNK_BYTES = 1 << 15 };
#endif

struct arena_chunk {
  struct arena_chunk *next;
  size_t used, size;
  alignas(max_align_t) char bytes[];
};

struct arena_cleanup {
  struct arena_cleanup *next;
  void (*release)(void *);
  void *resource;
};

static void *take(struct arena *arena, size_t bytes) {
  bytes = (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
  struct arena_chunk *chunk = arena->chunks;
  if (!chunk || chunk->size - chunk->used < bytes) {
    size_t size = GREATER(bytes, (size_t)CHUNK_BYTES);
    chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) return NULL;
    chunk->size = size;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
  }
  chunk->used += bytes;
  return chunk->bytes + chunk->used - bytes;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size) {
  void *memory = size && count > SIZE_MAX / 2 / size ? NULL : take(arena, count * size);
  if (!memory)
    fail(arena->error, FAULT_MACHINE, "out of memory: %.0f more bytes are needed", (double)count * (double)size);
  return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
  void *copy = arena_allocate(arena, 1, size);
  return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *start, size_t length) {
  return memcpy(NEW(arena, char, length + 1), start, length);
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource) {
  struct arena_cleanup *cleanup = take(arena, sizeof *cleanup);
  if (!cleanup) {
    release(resource);
    fail(arena->error, FAULT_MACHINE, "out of memory");
  }
  *cleanup = (struct arena_cleanup){arena->cleanups, release, resource};
  arena->cleanups = cleanup;
}

static void clear_child(void *child) { arena_clear(child); }

struct arena *arena_child(struct arena *parent) {
  struct arena *child = NEW(parent, struct arena, 1);
  child->error = parent->error;
  arena_defer(parent, clear_child, child);
  return child;
}

void arena_clear(struct arena *arena) {
  for (; arena->cleanups; arena->cleanups = arena->cleanups->next) arena->cleanups->release(arena->cleanups->resource);
  while (arena->chunks) {
    struct arena_chunk *next = arena->chunks->next;
    free(arena->chunks);
    arena->chunks = next;
  }
}

void *arena_make_room(struct arena *arena, void *items, int count, int *capacity, size_t size) {
  if (count < *capacity) return items;
  if (count > INT_MAX / 2) fail(arena->error, FAULT_MACHINE, "out of memory: a list is too long");
  int larger = GREATER(2 * count, 4);
  void *moved = arena_allocate(arena, larger, size);
  *capacity = larger;
  return count ? memcpy(moved, items, count * size) : moved;
}

int int_list_find(const int_list *list, int item) {
  for (int i = 0; i < list->count; i++)
    if (list->at[i] == item) return i;
  return -1;
}

int int_list_add(struct arena *arena, int_list *list, int item) {
  int position = int_list_find(list, item);
  if (position >= 0) return position;
  APPEND(arena, *list, item);
  return list->count - 1;
}
