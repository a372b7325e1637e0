/* The CPU's strategies. In row streaming a core marches down a strip, and each pass trails the last in ring buffers
 * that stay in its cache. A sweep is the same walk for one pass, reading its inputs where they lie. */
#include "scheduler/tiling/cpu_tiling.h"

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->graph->domain.dimensions;
  int64_t width = box_size(&group->box, 0),
          widest = dimensions > 1 ? 4096 : GREATER(4096, 64 * box_size(&group->reach, 0));
  for (int64_t most = 128; most <= LESSER(widest, WIDEST_CPU_TILE); most *= 2) {
    int even_width = (int)round_up(ceil_divide(width, ceil_divide(width, most)), CPU_TILE_STEP);
    for (int rows = dimensions == 3 ? 4 : 1; rows <= (dimensions == 3 ? 256 : 1); rows *= 2) {
      APPEND(arena, *shapes, (struct shape){.cells = {even_width, rows, 1}});
      if (rows >= box_size(&group->box, 1)) break;
    }
    if (most >= width) break;
  }
}

static struct estimate estimate_sweep(struct arena *arena, const struct group *group) {
  return group->count > 1 ? refusal("a sweep runs one stage") : cpu_estimate_tile(arena, group);
}

static const struct knob knobs[] = {
    {KNOB_BY_AXIS("cells", cells, 1, WIDEST_CPU_TILE), .moves = {move_tile_width, move_tile_height}},
    {0},
};

const struct strategy cpu_sweep_strategy = {
    .name = "sweep",
    .description = "sweep",
    .hardware = ON_CPU,
    .schedule = SCHEDULE_UNFUSED,
    .knobs = knobs,
    .ignores = "threads length prefetch inbox unroll occupancy",
    .variants = add_variants,
    .estimate = estimate_sweep,
};

const struct strategy row_streaming_strategy = {
    .name = "rows",
    .description = "row streaming",
    .hardware = ON_CPU,
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .ignores = "threads length prefetch inbox unroll occupancy",
    .variants = add_variants,
    .estimate = cpu_estimate_tile,
};
