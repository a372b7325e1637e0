/* The order in which a node of HDF5's chunk index, a B-tree of version 1, is overwritten. A disk writes only a sector
 * at a time, and any of them first, yet a search must find the earlier chunks throughout.
 *
 * A node is a head with its level and its count of children, then keys and children alternating, and a last key. A key
 * is a chunk's size and then its offsets. Chunks are only ever added or removed at the right end. */
#include "config.h"

#ifdef HAVE_HDF5
#include "io/journal/hdf_driver.h"

#include <string.h>

enum { LEVEL_AT = 5, COUNT_AT = 6, HEAD = 24, WORD = 8, MOST_CHILDREN = 64, WIDEST_ENTRY = 64 };
enum { HEAD_STEP = 1, KEY_STEP, LAST_STEP, STEPS = LAST_STEP, DEEPEST = 255 };

bool is_btree_node(const unsigned char *bytes, size_t size) { return size > SECTOR && !memcmp(bytes, "TREE", 4); }

static size_t children(const unsigned char *node) { return node[COUNT_AT]; }

/* Numbers are stored with their lowest byte first. */
static bool key_rises(const unsigned char *old, const unsigned char *key, size_t size) {
  for (size_t word = WORD; word < size; word += WORD)
    for (size_t at = word + WORD - 1; at >= word; at--)
      if (key[at] != old[at]) return key[at] > old[at];
  return true;
}

struct node_change {
  struct journal *steps;
  uint64_t at;
  const unsigned char *old, *node;
  size_t size, key_size;
  int phase; /* parents go first, so a node that splits gives up children only once they are reached elsewhere */
};

static bool add_bytes(const struct node_change *change, int phase, size_t from, size_t to) {
  return !memcmp(change->old + from, change->node + from, to - from) ||
         journal_add(change->steps, phase, change->at + from, change->node + from, to - from);
}

static size_t key_at(const struct node_change *change, size_t index) {
  return HEAD + index * (change->key_size + WORD);
}

/* The new entries come before the count that includes them. The key that was last is rewritten in place, and if it
 * spans two sectors, the mixture of its two values must not be less than both. */
static bool add_growth(const struct node_change *change) {
  size_t key = key_at(change, children(change->old)), end = key + change->key_size,
         border = key + SECTOR - (change->at + key) % SECTOR;
  bool rises = key_rises(change->old + key, change->node + key, change->key_size);
  return add_bytes(change, 0, end, change->size) && add_bytes(change, change->phase + HEAD_STEP, 0, HEAD) &&
         (border >= end || add_bytes(change, change->phase + KEY_STEP, rises ? key : border, rises ? border : end)) &&
         add_bytes(change, change->phase + LAST_STEP, HEAD, end);
}

/* A root that has split has all the earlier chunks under its first two children, which fit in its first sector. */
static bool add_new_root(const struct node_change *change) {
  unsigned char start[HEAD + 3 * WIDEST_ENTRY];
  size_t end = LESSER(key_at(change, 2) + change->key_size, sizeof start);
  memcpy(start, change->node, end);
  start[COUNT_AT] = LESSER(start[COUNT_AT], 2);
  return journal_add(change->steps, change->phase + HEAD_STEP, change->at, start, end) &&
         add_bytes(change, change->phase + KEY_STEP, end, change->size) &&
         (children(change->node) <= 2 ||
          journal_add(change->steps, change->phase + LAST_STEP, change->at, change->node, HEAD));
}

bool add_node_steps(struct journal *steps, uint64_t at, const unsigned char *old, const unsigned char *node,
                    size_t size) {
  size_t key_size = (size - HEAD - (size_t)MOST_CHILDREN * WORD) / (MOST_CHILDREN + 1);
  struct node_change change = {steps, at, old, node, size, key_size, STEPS * (DEEPEST - node[LEVEL_AT])};
  if (!is_btree_node(old, size) || children(old) > MOST_CHILDREN) return add_bytes(&change, 0, 0, size);
  if (node[LEVEL_AT] != old[LEVEL_AT]) return add_new_root(&change);
  if (children(node) >= children(old)) return add_growth(&change);
  return add_bytes(&change, change.phase + HEAD_STEP, 0, HEAD) &&
         add_bytes(&change, change.phase + LAST_STEP, HEAD, size);
}

#endif
