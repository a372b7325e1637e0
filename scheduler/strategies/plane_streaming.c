/* Plane streaming: a workgroup owns a plane of patches, whose edges pass through shared memory. In three dimensions
 * it marches along z. In two it either stands still, which suits small grids, or is one row thick and marches. */
#include "scheduler/tiling/gpu_tiling.h"

static void add_rows(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 128; threads <= 512; threads *= 2)
    for (int cells = 1; cells <= 4; cells *= 2)
      gpu_add_shape(arena, group, (struct shape){.threads = {threads, 1}, .cells = {cells, 1}, .length = 1}, shapes);
}

static void add_planes(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const int workgroups[][2] = {{16, 8},  {16, 16}, {32, 8}, {20, 16}, {24, 16}, {32, 12},
                                      {32, 16}, {40, 12}, {64, 8}, {32, 24}, {32, 32}};
  static const int patches[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {1, 3}, {2, 3}, {1, 4}, {2, 4}, {4, 2}, {4, 4}};
  bool marches = group->graph->domain.dimensions == 3;
  for (int w = 0; w < COUNT_OF(workgroups); w++)
    for (int p = 0; p < COUNT_OF(patches); p++) {
      struct shape shape = {{workgroups[w][0], workgroups[w][1]}, {patches[p][0], patches[p][1]}, .length = marches};
      gpu_add_shape(arena, group, shape, shapes);
      shape.direct = 1;
      if (!p && suits_direct(group)) gpu_add_shape(arena, group, shape, shapes);
    }
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->graph->domain.dimensions;
  if (dimensions == 2) add_rows(arena, group, shapes);
  if (dimensions >= 2) add_planes(arena, group, shapes);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  int dimensions = group->graph->domain.dimensions;
  if (dimensions < 2 || (dimensions == 3 && !group->shape.length))
    return refusal("plane streaming needs two dimensions, or three and a length");
  return gpu_estimate_tile(arena, group);
}

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("resident", resident, 0, 1)},
    {KNOB("direct", direct, 0, 1)},
    {0},
};

const struct strategy plane_streaming_strategy = {
    .name = "planes",
    .description = "plane streaming",
    .hardware = ON_GPU,
    .schedule = SCHEDULE_TILE,
    .exchange = EXCHANGE_PLANES,
    .knobs = knobs,
    .variants = add_variants,
    .estimate = estimate,
};
