#include "scheduler/passes/mincut.h"
#include "tests/unit/unit.h"

enum { VERTICES = 8 };

static int cut_capacity(int capacity[VERTICES][VERTICES], int side) {
  int total = 0;
  for (int from = 0; from < VERTICES; from++)
    for (int to = 0; to < VERTICES; to++) total += side >> from & 1 && !(side >> to & 1) ? capacity[from][to] : 0;
  return total;
}

static int found_side(struct arena *arena, int capacity[VERTICES][VERTICES]) {
  struct network network = network_new(arena);
  while (network.first_edge.count < VERTICES) network_add_vertex(&network);
  for (int from = 0; from < VERTICES; from++)
    for (int to = 0; to < VERTICES; to++)
      if (capacity[from][to]) network_connect(&network, from, to, capacity[from][to]);
  const bool *reached = network_cut(&network);
  int side = 0;
  for (int vertex = 0; vertex < VERTICES; vertex++) side |= reached[vertex] << vertex;
  return side;
}

/* Beside every other cut: none is smaller, and one that is as small holds the source's side of ours. */
static void the_cut_is_least_and_nearest_the_source(void **state) {
  for (int round = 0; round < 300; round++) {
    int capacity[VERTICES][VERTICES] = {{0}};
    for (int edge = 0; edge < 20; edge++) capacity[draw(VERTICES)][draw(VERTICES)] = 1 + draw(3);
    int found = found_side(*state, capacity), least = cut_capacity(capacity, found);
    assert_int_equal(found & 3, 1 << SOURCE);
    for (int side = 1 << SOURCE; side < 1 << VERTICES; side += 4) {
      assert_true(cut_capacity(capacity, side) >= least);
      if (cut_capacity(capacity, side) == least) assert_int_equal(side & found, found);
    }
  }
}

static void an_uncuttable_edge_stays_whole(void **state) {
  int capacity[VERTICES][VERTICES] = {[SOURCE][2] = UNCUTTABLE, [2][3] = 2, [3][4] = UNCUTTABLE, [4][SINK] = 1};
  assert_int_equal(found_side(*state, capacity), 1 << SOURCE | 1 << 2 | 1 << 3 | 1 << 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_cut_is_least_and_nearest_the_source),
      TEST(an_uncuttable_edge_stays_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
