/* What the unit tests share. Each test gets an arena as its state. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include "support/arena.h"

#include <stdarg.h>
#include <stdint.h>

/* cmocka's fail() would hide ours. */
#include <cmocka.h>
#undef fail

static inline int open_arena(void **state) {
  static struct error error;
  static struct arena arena = {.error = &error};
  *state = &arena;
  return 0;
}

static inline int close_arena(void **state) {
  arena_clear(*state);
  return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, open_arena, close_arena)

/* The same numbers in every run, from 0 to `count` - 1. */
static inline int draw(int count) {
  static uint64_t seed = 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((seed >> 33) % count);
}

#endif
