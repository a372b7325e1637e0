/* Memory and other resources that are released together. Allocation zeroes, and fails through the arena's error. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "support/error.h"

#include <stddef.h>

struct arena {
  struct error *error;
  struct arena_chunk *chunks;
  struct arena_cleanup *cleanups;
};

void *arena_allocate(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const char *start, size_t length);

/* Calls release(resource) when the arena is cleared, latest first, or at once if that cannot be arranged. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);

/* An arena for passing work, which may be cleared early and is cleared with its parent at the latest. */
struct arena *arena_child(struct arena *parent);

/* Releases everything. The arena can be used again. */
void arena_clear(struct arena *arena);

void *arena_make_room(struct arena *arena, void *items, int count, int *capacity, size_t size)
    __attribute__((returns_nonnull));

#define NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(__typeof__((array)[0]))))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* A growing array. Appending may move the items. */
#define LIST(type)                                                                                                     \
  struct {                                                                                                             \
    type *at;                                                                                                          \
    int count, capacity;                                                                                               \
  }
/* After this, the next APPEND cannot fail. */
#define MAKE_ROOM(arena, list)                                                                                         \
  ((list).at = arena_make_room(arena, (list).at, (list).count, &(list).capacity, sizeof(__typeof__((list).at[0]))))
#define APPEND(arena, list, ...)                                                                                       \
  do {                                                                                                                 \
    MAKE_ROOM(arena, list);                                                                                            \
    (list).at[(list).count] = (__VA_ARGS__);                                                                           \
    (list).count++;                                                                                                    \
  } while (0)

typedef LIST(int) int_list;

/* The position of `item` in the list, or -1. */
int int_list_find(const int_list *list, int item);

/* The position of `item` in the list, to which it is appended if absent. */
int int_list_add(struct arena *arena, int_list *list, int item);

#endif
