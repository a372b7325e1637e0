/* Register streaming: a warp owns a strip, a thread keeps a few columns in registers, and neighbours come by shuffle.
 * In two dimensions the warp marches down the strip, and so it does in three if no plane reads another.
 * Otherwise it marches along z, with a few rows to each thread. */
#include "scheduler/model/gpu_shapes.h"

/* Whether no plane reads another. */
static bool is_flat(const struct group *group) { return box_size(&group->reach, 2) == 1; }

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const int widths[] = {1, 2, 4, 6, 8, 12, 16};
  int dimensions = group->grid->dimensions;
  for (int i = 0; i < (dimensions ? COUNT_OF(widths) : 1) && is_flat(group); i++)
    gpu_add_shape(
        arena, group,
        (struct shape){.threads = {group->machine->warp, 1}, .cells = {widths[i], 1}, .length = dimensions >= 2},
        shapes);
  for (int rows = 1; rows <= (is_flat(group) ? 1 : 4) && suits_direct(group); rows++)
    gpu_add_shape(arena, group,
                  (struct shape){{group->machine->warp, 1}, {1, rows}, .length = dimensions >= 2, .direct = 1}, shapes);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  int dimensions = group->grid->dimensions;
  if (group->shape.threads[1] * group->shape.threads[2] * group->shape.cells[2] != 1)
    return refusal("a strip lies in one plane");
  if (!group->shape.length != (dimensions < 2))
    return refusal("register streaming marches in two and three dimensions, and has length 0 in one");
  if (group->shape.threads[0] != group->machine->warp) return refusal("a strip is one warp wide");
  return gpu_estimate_tile(arena, group);
}

static int marching_axis(const struct group *group) { return is_flat(group) ? 1 : slowest_axis(group->grid); }

static double surcharge(const struct group *group, const struct gpu_tiling *tiling) {
  (void)tiling;
  return 1 + gpu_weights(group)->shuffling;
}

static const struct tile_form form = {.shuffles = true, .marching_axis = marching_axis, .surcharge = surcharge};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("resident", resident, 0, 1)},
    {KNOB("direct", direct, 0, 1)},
    {0},
};

const struct strategy register_streaming_strategy = {
    .name = "registers",
    .description = "register streaming",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .stores_once = true,
    .form = &form,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = tile_launch,
    .phrase = tile_phrase,
};
