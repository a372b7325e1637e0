#include "scheduler/tiling/partition.h"
#include "tests/unit/unit.h"

static struct placement cut(struct arena *arena, struct grid grid, int parts, bool gpu) {
  struct placement placement = placement_new(arena_copy(arena, &grid, sizeof grid), grid_box(&grid, 0));
  cut_into_parts(&placement, parts, &(struct machine){.gpu = gpu, .bandwidth = 1, .link_bandwidth = 1});
  return placement;
}

static struct placement random_placement(struct arena *arena) {
  struct grid grid = {.dimensions = 1 + draw(3), .cells = {1, 1, 1}};
  for (int axis = 0; axis < grid.dimensions; axis++) {
    grid.cells[axis] = 1 + draw(axis ? 7 : 70);
    grid.periodic[axis] = draw(2);
  }
  int parts = 1 + draw(8);
  return cut(arena, grid, parts, draw(2));
}

static bool has_point(struct box box, const int64_t point[AXES]) {
  return box_holds(box, (struct box){{point[0], point[1], point[2]}, {point[0], point[1], point[2]}});
}

static void cuts_go_across_the_slowest_axes_first(void **state) {

  struct grid cube = {.dimensions = 3, .cells = {256, 256, 256}}, line = {.dimensions = 1, .cells = {40, 1, 1}};
  struct placement halves = cut(*state, cube, 2, false), many = cut(*state, cube, 16, false),
                   few = cut(*state, line, 8, false);
  assert_memory_equal(halves.cuts, ((int[]){0, 0, 1}), sizeof halves.cuts);
  assert_memory_equal(many.cuts, ((int[]){0, 3, 3}), sizeof many.cuts);
  assert_int_equal(part_count(&few), 3); /* 40 points are three steps along x */
}

static void every_point_has_one_owner(void **state) {

  for (int round = 0; round < 100; round++) {
    struct placement placement = random_placement(*state);
    struct box whole = grid_box(placement.grid, draw(8)), largest = largest_part(&placement, whole);
    FOR_POINTS(point, whole) {
      int owners = 0;
      for (int part = 0; part < part_count(&placement); part++)
        owners += has_point(part_box(&placement, part, whole), point);
      assert_int_equal(owners, 1);
    }
    for (int part = 0; part < part_count(&placement); part++) {
      struct box own = part_box(&placement, part, whole);
      assert_false(box_is_empty(&own));
      assert_int_equal(own.lo[0] % X_CUT_STEP, 0);
      for (int axis = 0; axis < AXES; axis++) assert_true(box_size(&own, axis) <= box_size(&largest, axis));
    }
  }
}

static void check_halo(struct arena *arena, const struct placement *placement, int part, struct box depth) {
  struct box whole = grid_box(placement->grid, 0), own = part_box(placement, part, whole), grown = box_sum(own, depth);
  halo_piece_list pieces = halo_pieces(arena, placement, part, whole, depth);
  FOR_POINTS(point, grown) {
    int64_t home[AXES];
    int holders = 0;
    for (int axis = 0; axis < AXES; axis++)
      home[axis] =
          placement->grid->periodic[axis] ? wrap_index(point[axis], placement->grid->cells[axis]) : point[axis];
    for (const struct halo_piece *piece = pieces.at; piece < pieces.at + pieces.count; piece++) {
      if (!has_point(piece->box, point)) continue;
      holders++;
      assert_true(has_point(part_box(placement, piece->owner, whole), home));
      for (int axis = 0; axis < AXES; axis++) assert_int_equal(point[axis] - piece->shift[axis], home[axis]);
    }
    assert_int_equal(holders, has_point(whole, home) && !has_point(own, point));
  }
}

/* Also where a halo is deeper than a part, or than a whole period. */
static void every_point_of_a_halo_comes_once_from_its_owner(void **state) {
  for (int round = 0; round < 60; round++) {
    struct placement placement = random_placement(*state);
    struct box depth =
        halo_depth(&placement, (struct box){{-draw(20), -draw(9), -draw(3)}, {draw(20), draw(3), draw(9)}});
    check_halo(*state, &placement, draw(part_count(&placement)), depth);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cuts_go_across_the_slowest_axes_first),
      TEST(every_point_has_one_owner),
      TEST(every_point_of_a_halo_comes_once_from_its_owner),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
