/* Several cores on one tile, for halos too large for one core's cache. The tile is a trapezoid across the passes and
 * lies in the last cache; the cores take shares of each pass, and finish it before they start the next. */
#include "scheduler/tiling/cpu_tiling.h"

enum { MOST_SHARES = 4096, LONGEST_TILE = 1 << 16 };

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->graph->domain.dimensions;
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
  int dimensions = group->graph->domain.dimensions;
  if (!dimensions) return refusal("a shared tile needs a grid");

  if (dimensions > 1 && !shape->length) return refusal("in two and three dimensions a shared tile has a length ");
  return cpu_estimate_tile(arena, group);
}

static const struct knob knobs[] = {
    {KNOB_BY_AXIS("cells", cells, 1, WIDEST_CPU_TILE), .moves = {move_tile_width, move_tile_height}},
    {KNOB("length", length, 0, LONGEST_TILE), .detail = true, .moves = {move_length}},
    {KNOB("team", team, 1, MOST_SHARES)},
    {0},
};

const struct strategy shared_tile_strategy = {
    .name = "shared",
    .description = "a shared tile",
    .hardware = ON_CPU,
    .schedule = SCHEDULE_MULTI,
    .knobs = knobs,
    .ignores = "threads prefetch inbox unroll occupancy",
    .variants = add_variants,
    .estimate = estimate,
};
