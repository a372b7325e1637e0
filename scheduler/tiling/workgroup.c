#include "scheduler/tiling/workgroup.h"

enum {
  REGISTER_STEP = 8,          /* a thread gets its registers in multiples of this */
  RESERVED_BYTES = 1024,      /* of shared memory, by the driver for each workgroup */
  MOST_REDUCING_GROUPS = 4096 /* these then loop, and merge their results only once */
};

const char *workgroup_refusal(const struct group *group, int marching_axis) {
  const struct shape *shape = &group->shape;
  for (int axis = 0; axis < AXES; axis++) {
    bool flat = axis >= GREATER(group->grid->dimensions, 1) || (axis > 0 && axis == marching_axis);
    if (flat && shape->threads[axis] * shape->cells[axis] > 1)
      return "a tile is one point thick along the axis it marches on, and those the grid lacks";
  }
  int threads = shape_threads(shape);
  if (threads > group->machine->group_threads || threads % group->machine->warp ||
      shape_cells(shape) > MOST_PATCH_CELLS)
    return "a workgroup is whole warps, no more threads than the device allows, and up to 32 cells to a thread";
  return NULL;
}

int gpu_groups_that_fit(const struct machine *machine, int threads, int registers, int64_t shared_bytes) {
  int warps = (int)ceil_divide(threads, machine->warp);
  int warps_by_registers =
      SCHEDULERS * (machine->registers / SCHEDULERS / (int)(round_up(registers, REGISTER_STEP) * machine->warp));
  int groups = LESSER(LESSER(warps_by_registers, machine->threads / machine->warp) / warps, machine->workgroups);
  return (int)LESSER(groups, (machine->local_bytes + RESERVED_BYTES) / (shared_bytes + RESERVED_BYTES));
}

int gpu_register_budget(const struct machine *machine, int threads, int groups) {
  int warps = (int)round_up(ceil_divide(threads, machine->warp) * groups, SCHEDULERS);
  return LESSER(machine->registers / (warps * machine->warp) / REGISTER_STEP * REGISTER_STEP, MOST_REGISTERS);
}

struct cover plain_cover(const struct group *group) {
  struct cover cover = {.vector = 1,
                        .tiles_per_group = 1,
                        .groups_per_tile = 1,
                        .most_groups = group->tallies ? MOST_REDUCING_GROUPS : 0};
  for (int axis = 0; axis < AXES; axis++)
    cover.core[axis] = (int64_t)group->shape.threads[axis] * group->shape.cells[axis];
  return cover;
}

struct launch_needs gpu_launch(const struct group *group, struct cover cover, int64_t shared_elements) {
  const struct shape *shape = &group->shape;
  struct launch_needs needs = plain_launch(group, shared_elements * group_element_size(group));
  needs.threads = shape_threads(shape) * cover.tiles_per_group;
  needs.occupancy = shape->occupancy;
  needs.cover = cover;
  needs.together = 1;
  needs.overshoot = (int64_t)shape->length * shape->threads[0] * shape->cells[0] * cover.groups_per_tile;
  return needs;
}

const char *cover_phrase(struct arena *arena, const struct group *group, struct cover cover, const char *team) {
  int cells = shape_cells(&group->shape);
  return format(arena, "tiles of %s, %s%d threads of %d cell%s",
                extents_phrase(arena, cover.core, group->grid->dimensions), team, shape_threads(&group->shape), cells,
                cells > 1 ? "s" : "");
}
