#include "scheduler/strategies/columns.h"

#include "scheduler/model/model.h"
#include "scheduler/tiling/workgroup.h"

enum { GPU_LANES = 128, GPU_OCCUPANCY = 6, FEWEST_LANES = 16, MOST_LANES = 256, STRIP_POINTS = 1 << 14 };

int column_lanes(const struct group *group) {
  if (group->machine->gpu) return GPU_LANES;
  int64_t lanes = STRIP_POINTS / box_size(&group->whole, line_axis(group)) / FEWEST_LANES * FEWEST_LANES;
  return line_axis(group) ? (int)LESSER(GREATER(lanes, FEWEST_LANES), MOST_LANES) : FEWEST_LANES;
}

static bool applies(const struct machine *machine, const struct placement *placement) {
  (void)machine;
  return placement->grid->dimensions > 1 && !placement->storage;
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  (void)group;
  APPEND(arena, *shapes, (struct shape){0});
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  (void)arena;
  int axis = line_axis(group);
  if (axis < 0 || group->count < group->stages->passes.count) return refusal("columns are for a direct solve");
  if (group->placement->cuts[axis] || (!group->machine->gpu && cpu_cut_axis(group->placement) == axis))
    return refusal("its lines are cut");
  double points = (double)box_volume(&group->box);
  struct estimate estimate = {.bytes = points * group_element_size(group) * (group->inputs + 5),
                              .flops = points * group->cost,
                              .redundancy = 1,
                              .limit = "memory"};
  estimate.seconds = memory_seconds(group, estimate.bytes);
  return estimate;
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  (void)arena;
  int64_t length = box_size(&group->whole, line_axis(group));
  struct launch_needs needs =
      plain_launch(group, group->machine->gpu ? 0 : 2 * length * column_lanes(group) * group_element_size(group));
  needs.eliminates = true;
  if (!group->machine->gpu) return needs;
  needs.cover = (struct cover){.core = {1, 1, 1}, .vector = 1, .tiles_per_group = 1, .groups_per_tile = 1};
  needs.cover.core[line_axis(group)] = length;
  needs.cover.core[lane_axis(group)] = needs.threads = GPU_LANES;
  needs.occupancy = LESSER(GPU_OCCUPANCY, group->machine->threads / GPU_LANES);
  needs.together = 1;
  return needs;
}

static const char *phrase(struct arena *arena, const struct group *group) {
  return format(arena, "%d lines at once", column_lanes(group));
}

static const struct knob knobs[] = {{0}};

const struct strategy columns_strategy = {
    .name = "columns",
    .description = "elimination in columns",
    .schedule = SCHEDULE_UNFUSED,
    .knobs = knobs,
    .applies = applies,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
    .eliminates = true,
};
