#include "support/invariant.h"
#include "tests/unit/unit.h"

#include <stdalign.h>
#include <string.h>

static void memory_is_zeroed_aligned_and_apart(void **state) {
  unsigned char *blocks[100];
  int sizes[COUNT_OF(blocks)];
  for (int i = 0; i < COUNT_OF(blocks); i++) {
    sizes[i] = draw(i % 10 ? 999 : 99999);
    blocks[i] = NEW(*state, unsigned char, sizes[i]);
    assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
    for (int at = 0; at < sizes[i]; at++) assert_int_equal(blocks[i][at], 0);
    memset(blocks[i], i + 1, sizes[i]);
  }
  for (int i = 0; i < COUNT_OF(blocks); i++)
    for (int at = 0; at < sizes[i]; at++) assert_int_equal(blocks[i][at], i + 1);
}

static char released[8];
static void release(void *letter) { released[strlen(released)] = *(char *)letter; }

static void resources_go_once_and_latest_first(void **state) {
  arena_defer(*state, release, "a");
  struct arena *early = arena_child(*state), *late = arena_child(*state);
  arena_defer(early, release, "b");
  arena_defer(late, release, "c");
  arena_defer(*state, release, "d");
  arena_clear(early);
  assert_string_equal(released, "b");
  arena_defer(early, release, "e");
  arena_clear(*state);
  arena_clear(*state);
  assert_string_equal(released, "bdcea");
}

static void lists_keep_their_items_as_they_grow(void **state) {
  int_list list = {0};
  for (int i = 0; i < 2000; i++) assert_int_equal(int_list_add(*state, &list, 3 * (i % 1000)), i % 1000);
  assert_int_equal(list.count, 1000);
  assert_int_equal(int_list_find(&list, 1), -1);
}

static void overflow(void *arena) { arena_allocate(arena, SIZE_MAX / 8 + 2, 8); }

static void a_size_that_overflows_fails_and_leaves_the_arena_usable(void **state) {
  struct arena *arena = *state;
  const char *before = arena_string(arena, "keeps", 4);
  assert_false(attempt(arena->error, overflow, arena));
  assert_int_equal(arena->error->fault, FAULT_MACHINE);
  assert_non_null(strstr(arena->error->message, "out of memory"));
  assert_string_equal(arena_copy(arena, before, 5), "keep");
}

static void expect_no_chunks(void *context) {
  struct arena *arena = context;
  INVARIANT(arena->error, !arena->chunks);
}

static void a_broken_invariant_is_a_failure(void **state) {
  struct arena *arena = *state;
  assert_true(attempt(arena->error, expect_no_chunks, arena));
  arena_allocate(arena, 1, 1);
  assert_false(attempt(arena->error, expect_no_chunks, arena));
  assert_non_null(strstr(arena->error->message, "expect_no_chunks() expects !arena->chunks"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(memory_is_zeroed_aligned_and_apart),  TEST(resources_go_once_and_latest_first),
      TEST(lists_keep_their_items_as_they_grow), TEST(a_size_that_overflows_fails_and_leaves_the_arena_usable),
      TEST(a_broken_invariant_is_a_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
