
#include "scheduler/model/gpu_shapes.h"

static void add_with_residence(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  enum { LARGEST_RESIDENT_GRID = 1 << 22 };
  APPEND(arena, *shapes, shape);
  shape.resident = 1;
  if (knob_find(group->strategy->knobs, "resident") && !shape.direct &&
      box_volume(&group->box) <= LARGEST_RESIDENT_GRID && group_can_repeat(group))
    APPEND(arena, *shapes, shape);
}

/* Lengths at which the tiles fill the chip a whole number of times. */
static void add_lengths(struct arena *arena, const struct group *group, const struct gpu_tiling *tiling,
                        shape_list *shapes) {
  static const int waves[] = {1, 2, 4, 8};
  int axis = tiling->flow.axis;
  struct shape shape = group->shape;
  int64_t across = 1, turns = ceil_divide(box_size(&group->box, axis), tiling->flow.unit), previous = 0;
  int64_t at_once = shape.team
                        ? teams_at_once(group->machine, &shape, shape.occupancy)
                        : (int64_t)group->machine->units * shape.occupancy * (tiling->group_threads / tiling->threads);
  for (int other = 0; other < AXES; other++)
    across *= other == axis ? 1 : cover_tiles(tile_cover(tiling), &group->box, other);
  for (int i = 0; i < COUNT_OF(waves); i++) {
    int64_t length = LESSER(ceil_divide(turns, GREATER(waves[i] * at_once / across, 1)), 1 << 20);
    shape.length = (int)length;
    if (length != previous) add_with_residence(arena, group, shape, shapes);
    previous = length;
  }
}

/* As many workgroups as leave each thread the registers that it needs, and one fewer. */
static void add_occupancies(struct arena *arena, struct group *trial, const struct gpu_tiling *tiling,
                            shape_list *shapes) {
  int roomy = roomy_occupancy(trial->machine, tiling->group_threads, tile_registers(trial, tiling),
                              tiling->shared_elements * group_element_size(trial));
  for (trial->shape.occupancy = roomy; trial->shape.occupancy >= GREATER(roomy - 1, 1); trial->shape.occupancy--) {
    if (trial->shape.length) add_lengths(arena, trial, tiling, shapes);
    else add_with_residence(arena, trial, trial->shape, shapes);
  }
}

static bool is_hopeless(const struct group *trial, const struct gpu_tiling *tiling) {
  return tile_registers(trial, tiling) >
         gpu_weights(trial)->tolerated_registers * gpu_register_budget(trial->machine, tiling->group_threads, 1);
}

static bool add_shape(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  enum { LONGEST_UNROLLED_LOOP = 3200, MOST_SOUGHT_UNROLLING = 8 };
  const double noticeable = 1.03; /* as a guard factor */
  struct group trial = *group;
  shape.threads[2] = shape.cells[2] = shape.occupancy = 1;
  /* Unrolling turns the queues' moves into renaming, until the loop outgrows the instruction cache. */
  double turn_length = 2 * group->cost * shape.cells[0] * shape.cells[1];
  shape.unroll = shape.staged ? 1 : shape.prefetch;
  while (shape.length && shape.unroll < MOST_SOUGHT_UNROLLING && 2 * shape.unroll * turn_length < LONGEST_UNROLLED_LOOP)
    shape.unroll *= 2;
  trial.shape = shape;
  struct gpu_tiling tiling = gpu_tiling_new(arena, &trial);
  if (tiling.refusal || tile_lacks_room(&trial, &tiling) || is_hopeless(&trial, &tiling)) {
    if (!shapes->count) APPEND(arena, *shapes, shape); /* whose estimate then tells why nothing fits */
    return false;
  }
  /* Warps beside a wall run another loop than their neighbours, and both must fit the instruction cache. */
  if (tile_form(group)->shuffles && shape.unroll == MOST_SOUGHT_UNROLLING &&
      tile_guard_factor(&trial, &tiling) > noticeable)
    trial.shape.unroll /= 2;
  add_occupancies(arena, &trial, &tiling, shapes);
  return true;
}

void gpu_add_shape(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  enum { MANY_INPUTS = 4 };
  static const struct { int prefetch, staged; } loads[] = {{1, 0}, {2, 0}, {4, 0}, {3, 1}, {1, 1}};
  shape.prefetch = shape.length && shape.direct;
  if (!shape.length || shape.direct) add_shape(arena, group, shape, shapes);
  for (int i = 0; i < COUNT_OF(loads) && shape.length && !shape.direct; i++) {
    shape.prefetch = loads[i].prefetch;
    shape.staged = loads[i].staged;
    /* A whole plane is a lot to have under way, and a row is little. */
    bool suits = shape.threads[1] > 1 ? shape.prefetch < 4 : shape.prefetch > 1;
    if (shape.staged && shape.prefetch == 1 && group->inputs < MANY_INPUTS) continue;
    if (shape.staged && !group->machine->async_copies) continue;
    if (suits && !add_shape(arena, group, shape, shapes) && i == 0) break;
  }
}
