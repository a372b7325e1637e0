
#include "scheduler/strategies/line_streaming.h"

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 128; threads <= MOST_GROUP_THREADS && group->grid->dimensions == 1; threads *= 2)
    for (int cells = 1; cells <= 4; cells *= 2)
      gpu_add_shape(arena, group, (struct shape){.threads = {threads, 1}, .cells = {cells, 1}, .length = 1}, shapes);
}

struct estimate estimate_line(struct arena *arena, const struct group *group) {
  int64_t chunk = (int64_t)group->shape.threads[0] * group->shape.cells[0];
  if (group->grid->dimensions != 1 || !group->shape.length)
    return refusal("line streaming needs one dimension, and a length");
  if (chunk & (chunk - 1)) return refusal("threads times cells is a power of two along a line");
  if (box_size(&group->reach, 0) > group->machine->group_bytes * GREATER(group->shape.team, 1))
    return refusal("it needs more shared memory than a workgroup has");
  return gpu_estimate_tile(arena, group);
}

void mark_line_cells(struct gpu_tiling *tiling, const struct group *group) {
  for (int v = 0; v < group->values.count; v++)
    if (tiling->flow.values[v].oldest_shared) tiling->shared[v].cells = whole_patch(tiling);
}

static const struct tile_form form = {.scattered = true, .mark_shared = mark_line_cells};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("resident", resident, 0, 1)},
    {0},
};

const struct strategy line_streaming_strategy = {
    .name = "line",
    .description = "line streaming",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .form = &form,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate_line,
    .describe = tile_launch,
    .phrase = tile_phrase,
};
