/* Hashing, and a table from byte strings to numbers. */
#ifndef SUPPORT_HASH_H
#define SUPPORT_HASH_H

#include "support/arena.h"

#include <stdint.h>

/* Chain calls by passing the last result as `hash`. Stored names and random numbers depend on these bits. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);
uint64_t hash_string(uint64_t hash, const char *string);

struct table {
  struct arena *arena;
  struct table_entry *entries;
  size_t count, capacity;
};

/* The number stored under a key, or -1. */
int table_get(const struct table *table, const void *key, size_t size);
void table_put(struct table *table, const void *key, size_t size, int number);

#endif
