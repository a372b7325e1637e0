/* Several cores on one tile, for halos too large for one core's cache. The tile is a trapezoid across the passes and
 * lies in the last cache; the cores take shares of each pass, and finish it before they start the next. */
#include "scheduler/model/cpu_model.h"

enum {
  MOST_SHARES = 4096,
  LONGEST_TILE = 1 << 16,
  TEAM_PROGRESS_BYTES = 4 * CACHE_LINE /* the counters at the start of the tile's memory */
};

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->grid->dimensions;
  int width = (int)round_up(LESSER(box_size(&group->box, 0), 4096), CPU_TILE_STEP);
  for (int size = dimensions > 1 ? 16 : 1 << 14; size <= (dimensions > 1 ? 256 : WIDEST_CPU_TILE) && dimensions;
       size *= 2) {
    struct shape shape = {.cells = {dimensions > 1 ? width : size, dimensions == 3 ? size : 1, 1},
                          .length = dimensions > 1 ? size : 0,
                          .team = group->machine->units};
    APPEND(arena, *shapes, shape);
    if (size >= box_size(&group->box, dimensions - 1)) break;
  }
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  int dimensions = group->grid->dimensions;
  if (!dimensions) return refusal("a shared tile needs a grid");

  if (dimensions > 1 && !shape->length) return refusal("in two and three dimensions a shared tile has a length ");
  return cpu_estimate_tile(arena, group);
}

/* A shared tile holds each value whole, in a place that later values use again. */
static void place_whole_values(struct arena *arena, struct cpu_tiling *tiling, const struct group *group) {
  const struct box *reach = &group->reach;
  int axis = tiling->flow.axis;
  struct ring whole = {.slots = axis < 0 ? 1 : group->shape.length + (int)box_size(reach, axis) - 1, .rows = 1};
  if (axis == 2) {
    whole.rows = group->shape.cells[1] + box_size(reach, 1) - 1;
    whole.rows_before = -reach->lo[1];
  }
  int64_t bytes = ring_length(tiling, &whole) * (group->tallies ? 8 : group_element_size(group));
  int_list free_from = {0};
  for (int v = 0; v < group->values.count; v++) {
    whole.offset = TEAM_PROGRESS_BYTES +
                   bytes * claim_place(arena, &free_from, group->values.at[v].pass, group->values.at[v].last_use + 1);
    tiling->rings[v] = whole;
  }
  tiling->bytes = TEAM_PROGRESS_BYTES + bytes * free_from.count;
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  struct launch_needs needs = cpu_launch(arena, group);
  needs.divisible = false;
  needs.reach = EVERYWHERE;
  return needs;
}

static const char *phrase(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  int dimensions = group->grid->dimensions;
  int64_t sizes[AXES] = {shape->cells[0], dimensions == 3 ? shape->cells[1] : shape->length, shape->length};
  return format(arena, "%s cells in %d shares", extents_phrase(arena, sizes, dimensions), shape->team);
}

static const struct cpu_form form = {.place_values = place_whole_values};

static const struct knob knobs[] = {
    CPU_TILE_KNOB,
    {KNOB("length", length, 0, LONGEST_TILE), .detail = true, .moves = {move_length}},
    {KNOB("team", team, 1, MOST_SHARES)},
    {0},
};

const struct strategy shared_tile_strategy = {
    .name = "shared",
    .description = "a shared tile",
    .schedule = SCHEDULE_MULTI,
    .knobs = knobs,
    .ignores = "threads prefetch inbox unroll occupancy",
    .form = &form,
    .applies = applies_to_cpu_rows,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
};
