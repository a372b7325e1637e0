#include "scheduler/passes/stages.h"
#include "tests/unit/programs.h"
#include "tests/unit/unit.h"

static const struct stages *levelled(struct graph *graph, int result, enum sharing sharing) {
  return stages_build(graph->arena, program_of(graph, result), sharing, 1);
}

static void a_shifted_state_is_made_a_level_earlier(void **state) {
  struct graph *graph = square_graph(*state);
  int first = as_state(graph, around(graph, field(graph, 0), 0, 1)), second = around(graph, first, 1, 1);
  const struct stages *stages = levelled(graph, second, SHARE_STATES);
  assert_true(stages->kept[first]);
  assert_int_equal(stages->level[first], 1);
  assert_int_equal(stages->level[second], 2);
}

static void sharing_decides_what_is_recomputed(void **state) {
  struct graph *graph = square_graph(*state);
  int u = field(graph, 0), flux = around(graph, u, 0, 1), root = apply(graph, OP_EXP, u, 0);
  int fluxes = around(graph, flux, 0, 1), result = apply(graph, OP_ADD, fluxes, around(graph, root, 1, 1));
  const int passes[SHARINGS] = {
      [SHARE_STATES] = 1, [SHARE_STENCILS] = 2, [SHARE_COSTLY] = 2, [SHARE_LATE] = 3, [SHARE_COEFFICIENTS] = 1};
  for (int sharing = 0; sharing < SHARINGS; sharing++) {
    const struct stages *stages = levelled(graph, result, sharing);
    assert_int_equal(stages->kept[flux], passes[sharing] > 1);
    assert_int_equal(stages->kept[root], sharing == SHARE_COSTLY || sharing == SHARE_LATE);
    assert_int_equal(stages->passes.count, passes[sharing]);
  }
}

/* Summing early carries one new value to the second level, where summing late would read all the fields again. */
static void a_sum_is_taken_early_only_if_that_carries_less(void **state) {
  for (int terms = 2; terms <= 5; terms += 3) {
    struct graph *graph = square_graph(*state);
    int u = field(graph, 0), sum = u;
    for (int slot = 1; slot < terms; slot++) sum = apply(graph, OP_ADD, sum, field(graph, slot));
    int stage = as_state(graph, around(graph, u, 0, 1)), result = apply(graph, OP_ADD, sum, around(graph, stage, 0, 1));
    assert_int_equal(levelled(graph, result, SHARE_STATES)->level[sum], terms == 2 ? 2 : 1);
  }
}

static void a_reduction_is_used_a_level_later(void **state) {
  struct graph *graph = square_graph(*state);
  int u = field(graph, 0), total = apply(graph, OP_SUM, u, 0), result = apply(graph, OP_DIVIDE, u, total);
  const struct stages *stages = levelled(graph, result, SHARE_STATES);
  assert_int_equal(stages->level[total], 1);
  assert_int_equal(stages->level[result], 2);
  assert_int_equal(stages->passes.at[1].waits_for, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_shifted_state_is_made_a_level_earlier),
      TEST(sharing_decides_what_is_recomputed),
      TEST(a_sum_is_taken_early_only_if_that_carries_less),
      TEST(a_reduction_is_used_a_level_later),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
