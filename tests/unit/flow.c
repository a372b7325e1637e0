#include "scheduler/tiling/flow.h"
#include "tests/unit/programs.h"
#include "tests/unit/unit.h"

/* Two passes. Each reads `reach` rows either way, and with `sideways` also the next columns. Its values are the field,
 * the first pass's product and the second's. */
static struct group two_passes(struct arena *arena, int reach, bool sideways) {
  struct graph *graph = square_graph(arena);
  int value = field(graph, 0);
  for (int pass = 0; pass < 2; pass++) {
    int along = around(graph, value, 1, reach);
    value = as_state(graph, sideways ? apply(graph, OP_ADD, along, around(graph, value, 0, 1)) : along);
  }
  struct placement placement = placement_new(&graph->domain, grid_box(&graph->domain, 0));
  return group_new(arena, known_gpu("sm_90"), arena_copy(arena, &placement, sizeof placement),
                   stages_build(arena, program_of(graph, value), SHARE_STATES, 1), 0, 2);
}

static void each_pass_trails_by_its_reach(void **state) {
  for (int reach = 1; reach <= 3; reach++) {
    struct group group = two_passes(*state, reach, false);
    struct flow flow = flow_new(*state, &group, 1, 1, true);
    assert_int_equal(flow.lag[0], reach);
    assert_int_equal(flow.lag[1], 2 * reach);
    assert_int_equal(flow.before, 2 * reach);
    assert_int_equal(flow.after, 2 * reach);
    for (int v = 0; v < 3; v++) {
      assert_int_equal(flow.values[v].depth, v < 2 ? 2 * reach : 0);
      assert_int_equal(flow.values[v].oldest_shared, 0);
    }
  }
}

static void other_threads_read_only_after_a_barrier(void **state) {
  struct group group = two_passes(*state, 0, true);
  assert_int_equal(flow_new(*state, &group, 1, 1, false).lag[1], 0);
  struct flow flow = flow_new(*state, &group, 1, 1, true);
  assert_int_equal(flow.lag[1], 2);
  assert_int_equal(flow.values[1].youngest_shared, 1);
  assert_int_equal(flow.values[1].oldest_shared, 1);
}

static void a_turn_of_many_points_rounds_the_reach_up(void **state) {
  struct group group = two_passes(*state, 5, false);
  struct flow flow = flow_new(*state, &group, 1, 4, false);
  assert_int_equal(flow.lag[1], 4);
  assert_int_equal(flow.values[0].oldest_shared, 4);
}

static void inputs_read_in_place_delay_nothing(void **state) {
  struct group group = two_passes(*state, 2, true);
  group.shape.direct = 1;
  struct flow flow = flow_new(*state, &group, 1, 1, true);
  assert_int_equal(flow.lag[0], 0);
  assert_int_equal(flow.lag[1], 2);
  assert_int_equal(flow.values[0].depth, 0);
}

static void a_tile_that_stands_still_has_no_lags(void **state) {
  struct group group = two_passes(*state, 2, true);
  struct flow flow = flow_new(*state, &group, -1, 1, true);
  assert_int_equal(flow.lag[1] + flow.before + flow.after + flow.values[0].depth, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_pass_trails_by_its_reach),
      TEST(other_threads_read_only_after_a_barrier),
      TEST(a_turn_of_many_points_rounds_the_reach_up),
      TEST(inputs_read_in_place_delay_nothing),
      TEST(a_tile_that_stands_still_has_no_lags),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
