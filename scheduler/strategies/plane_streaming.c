
#include "scheduler/strategies/plane_streaming.h"

#include <stdlib.h>

static void add_rows(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 128; threads <= 512; threads *= 2)
    for (int cells = 1; cells <= 4; cells *= 2)
      gpu_add_shape(arena, group, (struct shape){.threads = {threads, 1}, .cells = {cells, 1}, .length = 1}, shapes);
}

static void add_plane(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  gpu_add_shape(arena, group, shape, shapes);
  shape.direct = 1;
  if (shape.cells[0] * shape.cells[1] == 1 && suits_direct(group)) gpu_add_shape(arena, group, shape, shapes);
}

/* Tiles that keep whole sectors of a row, for groups that store so many arrays that split sectors would cost dear. */
static void add_aligned_planes(struct arena *arena, const struct group *group, shape_list *shapes) {
  enum { MANY_OUTPUTS = 3, MOST_THREADS = 640 };
  if (group->arrays - group->inputs < MANY_OUTPUTS) return;
  for (int cells = 1; cells <= 2; cells++)
    for (int direct = 0; direct <= (cells == 1 && suits_direct(group)); direct++) {
      struct shape shape = {{0, 16}, {cells, 1}, .length = 1, .direct = direct};
      struct box reach = held_reach(group, direct);
      int halo = (int)(ceil_divide(-reach.lo[0], cells) + ceil_divide(reach.hi[0], cells));
      for (int core = 16; core <= 32; core += 8)
        for (shape.threads[0] = core + halo, shape.threads[1] = 8; shape.threads[1] <= 24; shape.threads[1] += 4)
          if (shape.threads[0] * shape.threads[1] <= MOST_THREADS &&
              shape.threads[0] * shape.threads[1] % group->machine->warp == 0)
            gpu_add_shape(arena, group, shape, shapes);
    }
}

static void add_planes(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const int workgroups[][2] = {{16, 8},  {16, 16}, {32, 8}, {20, 16}, {24, 16}, {32, 12},
                                      {32, 16}, {40, 12}, {64, 8}, {32, 24}, {32, 32}};
  static const int patches[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {1, 3}, {2, 3}, {1, 4}, {2, 4}, {4, 2}, {4, 4}};
  bool marches = group->grid->dimensions == 3;
  for (int w = 0; w < COUNT_OF(workgroups); w++)
    for (int p = 0; p < COUNT_OF(patches); p++) {
      struct shape shape = {{workgroups[w][0], workgroups[w][1]}, {patches[p][0], patches[p][1]}, .length = marches};
      add_plane(arena, group, shape, shapes);
    }
  if (marches) add_aligned_planes(arena, group, shapes);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->grid->dimensions;
  if (dimensions == 2) add_rows(arena, group, shapes);
  if (dimensions >= 2) add_planes(arena, group, shapes);
}

struct estimate estimate_planes(struct arena *arena, const struct group *group) {
  int dimensions = group->grid->dimensions;
  if (dimensions < 2 || (dimensions == 3 && !group->shape.length))
    return refusal("plane streaming needs two dimensions, or three and a length");
  return gpu_estimate_tile(arena, group);
}

/* Marks the cells of a patch that a tap reads from other threads, and pads for the farthest of those threads. */
static void mark_tap(struct gpu_tiling *tiling, const struct group *group, const struct group_tap *tap) {
  const struct shape *shape = &group->shape;
  struct box targets = box_sum(tap->reach, (struct box){{0}, {shape->cells[0] - 1, shape->cells[1] - 1}});
  targets.lo[2] = targets.hi[2] = 0;
  if (tiling->flow.axis == 1) targets.lo[1] = targets.hi[1] = 0;
  FOR_POINTS(target, targets) {
    struct owner owner = owner_of(shape, target[0], target[1]);
    if (owner.threads[0] || owner.threads[1]) tiling->shared[tap->value].cells |= 1U << owner.cell;
    tiling->padding = GREATER(tiling->padding, abs(owner.threads[0]) + abs(owner.threads[1]) * shape->threads[0]);
  }
}

void mark_plane_cells(struct gpu_tiling *tiling, const struct group *group) {
  for (int t = 0; t < group->taps.count; t++)
    if (is_held(group, group->taps.at[t].value)) mark_tap(tiling, group, &group->taps.at[t]);
}

static const struct tile_form form = {.fixed_addresses = true, .mark_shared = mark_plane_cells};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("resident", resident, 0, 1)},
    {KNOB("direct", direct, 0, 1)},
    {0},
};

const struct strategy plane_streaming_strategy = {
    .name = "planes",
    .description = "plane streaming",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .stores_once = true,
    .form = &form,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate_planes,
    .describe = tile_launch,
    .phrase = tile_phrase,
};
