/* Disjoint sets of numbers. Each has a parent that is no larger, and the least of a set is its own. */
#ifndef SUPPORT_SETS_H
#define SUPPORT_SETS_H

#include <stdint.h>

static inline int64_t set_of(int64_t *parents, int64_t member) {
  while (parents[member] != member) member = parents[member] = parents[parents[member]];
  return member;
}

static inline void join_sets(int64_t *parents, int64_t a, int64_t b) {
  a = set_of(parents, a);
  b = set_of(parents, b);
  parents[a > b ? a : b] = a > b ? b : a;
}

#endif
