/* Line streaming, for one dimension with distant reads: a workgroup marches along the line a chunk at a time, and
 * each pass trails the last by its access distance, in a ring in shared memory. */
#include "scheduler/tiling/gpu_tiling.h"

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 128; threads <= MOST_GROUP_THREADS && group->graph->domain.dimensions == 1; threads *= 2)
    for (int cells = 1; cells <= 4; cells *= 2)
      gpu_add_shape(arena, group, (struct shape){.threads = {threads, 1}, .cells = {cells, 1}, .length = 1}, shapes);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  int64_t chunk = (int64_t)group->shape.threads[0] * group->shape.cells[0];
  if (group->graph->domain.dimensions != 1 || !group->shape.length)
    return refusal("line streaming needs one dimension, and a length");
  if (chunk & (chunk - 1)) return refusal("threads times cells is a power of two along a line");
  if (box_size(&group->reach, 0) > group->machine->group_bytes * GREATER(group->shape.team, 1))
    return refusal("it needs more shared memory than a workgroup has");
  return gpu_estimate_tile(arena, group);
}

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("resident", resident, 0, 1)},
    {0},
};

const struct strategy line_streaming_strategy = {
    .name = "line",
    .description = "line streaming",
    .hardware = ON_GPU,
    .schedule = SCHEDULE_TILE,
    .exchange = EXCHANGE_LINE,
    .knobs = knobs,
    .variants = add_variants,
    .estimate = estimate,
};
