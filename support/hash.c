#include "support/hash.h"

#include "support/random.h"

#include <string.h>

struct table_entry {
  const void *key;
  size_t size;
  uint64_t hash;
  int number;
};

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, LESSER(sizeof word, size - at));
    hash = st_mix(hash ^ word);
  }
  return st_mix(hash + size);
}

uint64_t hash_string(uint64_t hash, const char *string) { return hash_bytes(hash, string, strlen(string)); }

static struct table_entry *find_entry(const struct table *table, const void *key, size_t size, uint64_t hash) {
  for (size_t at = hash;; at++) {
    struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
    if (!entry->key || (entry->hash == hash && entry->size == size && !memcmp(entry->key, key, size))) return entry;
  }
}

static void grow(struct table *table) {
  struct table old = *table;
  size_t capacity = GREATER(4 * old.capacity, 16);
  table->entries = NEW(table->arena, struct table_entry, capacity);
  table->capacity = capacity;
  for (size_t i = 0; i < old.capacity; i++) {
    const struct table_entry *entry = &old.entries[i];
    if (entry->key) *find_entry(table, entry->key, entry->size, entry->hash) = *entry;
  }
}

int table_get(const struct table *table, const void *key, size_t size) {
  if (!table->count) return -1;
  const struct table_entry *entry = find_entry(table, key, size, hash_bytes(0, key, size));
  return entry->key ? entry->number : -1;
}

void table_put(struct table *table, const void *key, size_t size, int number) {
  if (2 * table->count >= table->capacity) grow(table);
  uint64_t hash = hash_bytes(0, key, size);
  struct table_entry *entry = find_entry(table, key, size, hash);
  if (!entry->key) {
    *entry = (struct table_entry){.key = arena_copy(table->arena, key, size), .size = size, .hash = hash};
    table->count++;
  }
  entry->number = number;
}
