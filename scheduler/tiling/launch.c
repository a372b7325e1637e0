#include "scheduler/tiling/launch.h"

#include "support/tally_result.h"

int64_t cover_tiles(struct cover cover, const struct box *box, int axis) {
  if (cover.across && axis < 2) return axis ? 1 : cover.across;
  return ceil_divide(box_size(box, axis) + (axis ? 0 : wrap_index(box->lo[0], cover.vector)) + cover.overhang[axis],
                     cover.core[axis]);
}

int64_t cover_workgroups(struct cover cover, const struct box *box) {
  int64_t tiles = 1;
  for (int axis = 0; axis < AXES; axis++) tiles *= cover_tiles(cover, box, axis);
  int64_t groups = ceil_divide(tiles, cover.tiles_per_group) * cover.groups_per_tile;
  return cover.most_groups ? LESSER(groups, cover.most_groups) : groups;
}

struct launch_needs plain_launch(const struct group *group, int64_t local_bytes) {
  size_t words = (size_t)(group->machine->gpu ? ST_TALLY_COPIES : 1) * group->tallies * ST_TALLY_WORDS;
  return (struct launch_needs){.local_bytes = local_bytes,
                               .tally_words = words,
                               .zeroed_words = words,
                               .workspace_words = words,
                               .phases = 1,
                               .repeats = 1,
                               .divisible = true,
                               .reach = group->placement->storage ? EVERYWHERE : group->reach};
}
