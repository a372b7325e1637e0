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

const struct strategy cpu_sweep = {"sweep",       "sweep",     ON_CPU,       SCHEDULE_UNFUSED,
                                   EXCHANGE_NONE, ACCESS_NONE, add_variants, estimate_sweep};
const struct strategy row_streaming = {"rows",        "row streaming", ON_CPU,       SCHEDULE_TILE,
                                       EXCHANGE_NONE, ACCESS_NONE,     add_variants, cpu_estimate_tile};
