#include "scheduler/tiling/gpu_tiling.h"

#include "support/invariant.h"

enum {
  FARTHEST_REGISTER_READ = 16,
  MOST_CALL_BYTES = 3488 /* of the numbers that a launch carries */
};

struct owner owner_of(const struct shape *shape, int64_t x, int64_t y) {
  const int *cells = shape->cells;
  return (struct owner){{(int)floor_divide(x, cells[0]), (int)floor_divide(y, cells[1])},
                        (int)(wrap_index(x, cells[0]) + cells[0] * wrap_index(y, cells[1]))};
}

static int marching_axis(const struct group *group) {
  if (!group->shape.length) return -1;
  return tile_form(group)->marching_axis ? tile_form(group)->marching_axis(group) : slowest_axis(group->grid);
}

static const char *check_loop(const struct shape *shape) {
  if (shape->staged && !shape->length) return "only a tile that marches has an inbox";
  if (shape->length && (!shape->prefetch || !shape->unroll))
    return "a tile that marches has a prefetch and an unroll of at least 1";
  if (shape->length && !shape->staged && shape->unroll % shape->prefetch)
    return "without an inbox, unroll is a multiple of prefetch";
  return NULL;
}

/* Marching along x, whatever is not the thread's own point comes from a ring, at any distance. */
const char *reads_refusal(const struct group *group, int marching_axis) {
  for (int p = 0; p < group->count; p++)
    if (group->passes[p].loop) return "a long weight table runs only as a sweep or in a window";
  for (int t = 0; t < group->taps.count && marching_axis != 0; t++)
    for (int axis = group->grid->mesh ? 1 : 0; axis < AXES && is_held(group, group->taps.at[t].value); axis++)
      if (group->taps.at[t].reach.lo[axis] < -FARTHEST_REGISTER_READ ||
          group->taps.at[t].reach.hi[axis] > FARTHEST_REGISTER_READ)
        return "a read is too far away for registers";
  return NULL;
}

int widest_vector(const struct group *group, int64_t cells) {
  const struct grid *grid = group->grid;
  int vector = WIDEST_LOAD / group_element_size(group);
  while (cells % vector || (grid->periodic[0] && grid->cells[0] % vector)) vector /= 2;
  return vector;
}

struct box held_reach(const struct group *group, bool direct) {
  struct box reach = direct ? group->need[0] : group->reach;
  for (int p = 0; p < group->count; p++) reach = box_hull(reach, group->need[p]);
  return reach;
}

static const char *set_box_extents(struct gpu_tiling *tiling, const struct group *group) {
  struct box reach = held_reach(group, group->shape.direct);
  for (int axis = 0; axis < AXES; axis++) {
    int64_t step = axis ? 1 : tiling->vector;
    tiling->core[axis] = tiling->span[axis] = (int64_t)group->shape.threads[axis] * group->shape.cells[axis];
    if (axis == tiling->team_axis) tiling->core[axis] = tiling->span[axis] *= tiling->team;
    if (axis == tiling->flow.axis) tiling->core[axis] *= group->shape.length;
    if (axis == tiling->flow.axis) continue;
    tiling->halo[axis] = round_up(-reach.lo[axis], step);
    tiling->core[axis] -= tiling->halo[axis] + round_up(reach.hi[axis], step);
    if (tiling->core[axis] < 1) return "the halo leaves no room in a tile";
  }
  return NULL;
}

/* The last pass that reads a value anywhere but at its own point. There must be one. */
static int last_reader(const struct group *group, int value) {
  const struct group_tap *tap = &group->taps.at[group->taps.count - 1];
  while (tap->value != value || (box_volume(&tap->reach) == 1 && !tap->reach.lo[0] && !tap->reach.lo[1])) tap--;
  return tap->pass;
}

/* A tile that stands still has a barrier after each pass that publishes something. */
static int next_barrier(const struct gpu_tiling *tiling, const struct group *group, int pass) {
  for (int v = group->first_product[pass]; v < group->values.count; v++)
    if (tiling->shared[v].cells) return group->values.at[v].pass;
  return group->count;
}

/* A plane is free once its last reader has passed a barrier. */
static void reuse_planes(struct arena *arena, struct gpu_tiling *tiling, const struct group *group) {
  int64_t size = 0;
  int_list free_from = {0};
  for (int v = 0; v < group->values.count; v++) size = GREATER(size, tiling->shared[v].slot_size);
  for (int v = 0; v < group->values.count; v++)
    if (tiling->shared[v].cells)
      tiling->shared[v].offset = size * claim_place(arena, &free_from, group->values.at[v].pass,
                                                    next_barrier(tiling, group, last_reader(group, v)) + 1);
  tiling->shared_elements = free_from.count * size;
}

static int64_t next_power_of_two(int64_t number) {
  int64_t power = 1;
  while (power < number) power *= 2;
  return power;
}

/* A marching tile has a slot for each turn in which others read a value, and one for the turn that writes it. */
static void place_shared(struct arena *arena, struct gpu_tiling *tiling, const struct group *group) {
  tile_form(group)->mark_shared(tiling, group);
  for (int v = 0; v < group->values.count; v++) {
    const struct value_flow *flow = &tiling->flow.values[v];
    struct shared_place *place = &tiling->shared[v];
    if (!place->cells) continue;
    place->slots = tiling->flow.axis < 0 ? 1 : flow->oldest_shared - flow->youngest_shared + 2;
    place->slot_size = (int64_t)__builtin_popcount(place->cells) * tiling->threads + 2 * (int64_t)tiling->padding;
    if (tiling->flow.axis == 0) place->slots = (int)next_power_of_two(place->slots); /* so that a mask wraps the ring */
    place->offset = tiling->shared_elements;
    tiling->shared_elements += place->slots * place->slot_size;
  }
  if (tiling->flow.axis < 0) reuse_planes(arena, tiling, group);
}

struct gpu_tiling gpu_tiling_new(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  const struct tile_form *form = tile_form(group);
  int axis = marching_axis(group);
  struct gpu_tiling tiling = {.refusal = workgroup_refusal(group, axis), .team = GREATER(shape->team, 1)};
  if (!tiling.refusal) tiling.refusal = check_loop(shape);
  if (!tiling.refusal) tiling.refusal = reads_refusal(group, axis);
  if (tiling.refusal) return tiling;
  tiling.team_axis = group->grid->dimensions - !!shape->length > 1;
  tiling.threads = shape_threads(shape);
  tiling.cells = shape_cells(shape);
  tiling.group_threads = tiling.threads * (form->shuffles ? group->machine->strips : 1);
  tiling.vector = form->scattered ? 1 : widest_vector(group, shape->cells[0]);
  tiling.flow = flow_new(arena, group, axis, axis == 0 ? (int64_t)tiling.team * tiling.threads * tiling.cells : 1,
                         !form->shuffles);
  tiling.refusal = form->set_extents ? form->set_extents(arena, &tiling, group) : set_box_extents(&tiling, group);
  for (int v = 0; v < group->values.count; v++)
    if (tiling.flow.values[v].depth > LONGEST_QUEUE) tiling.refusal = "values would wait too long in registers";
  if (tiling.refusal) return tiling;
  tiling.shared = NEW(arena, struct shared_place, group->values.count);
  if (form->mark_shared) place_shared(arena, &tiling, group);
  tiling.exchanged = aligned_elements(tiling.shared_elements);
  tiling.shared_elements = tiling.exchanged + (int64_t)shape->staged * held_inputs(group) * (shape->prefetch + 1) *
                                                  tiling.cells * tiling.group_threads;
  return tiling;
}

struct cover tile_cover(const struct gpu_tiling *tiling) {
  return (struct cover){.core = {tiling->core[0], tiling->core[1], tiling->core[2]},
                        .across = tiling->across,
                        .vector = tiling->vector,
                        .tiles_per_group = tiling->group_threads / tiling->threads,
                        .groups_per_tile = tiling->team};
}

int gpu_most_repeats(const struct group *group) {
  return LESSER(MOST_REPEATS, MOST_CALL_BYTES / 8 / GREATER(group->uniforms.count, 1));
}

struct launch_needs tile_launch(struct arena *arena, const struct group *group) {
  struct gpu_tiling tiling = gpu_tiling_new(arena, group);
  INVARIANT(arena->error, !tiling.refusal && tiling.threads > 0);
  struct launch_needs needs = gpu_launch(group, tile_cover(&tiling), tiling.shared_elements);
  if (group->shape.team) launch_in_teams(&needs, group, tiling.exchanged);
  if (!group->shape.resident) return needs;
  needs.cooperation = COOPERATION_GRID;
  needs.together = (int)cover_workgroups(needs.cover, &group->box);
  needs.repeats = gpu_most_repeats(group);
  needs.workspace_words = ++needs.zeroed_words; /* the barrier's counter */
  return needs;
}

const char *tile_phrase(struct arena *arena, const struct group *group) {
  struct gpu_tiling tiling = gpu_tiling_new(arena, group);
  INVARIANT(arena->error, !tiling.refusal && tiling.threads > 0);
  return format(arena, "%s%s%s", group->shape.resident ? "resident " : "",
                cover_phrase(arena, group, tile_cover(&tiling), team_phrase(arena, &group->shape)),
                group->shape.direct ? ", inputs read in place" : "");
}

static void unroll_for_prefetch(struct shape *shape) {
  if (!shape->staged && shape->length) shape->unroll = GREATER(shape->unroll, shape->prefetch);
}

void move_unroll(struct shape *shape, int *numbers, bool up) {
  move_by_factor(shape, numbers, up);
  if (!shape->staged) shape->prefetch = LESSER(shape->prefetch, shape->unroll);
}

/* Staging takes one more slot than the rows under way, and the slots are best a power of two. */
void move_prefetch(struct shape *shape, int *numbers, bool up) {
  *numbers += shape->staged;
  move_by_factor(shape, numbers, up);
  *numbers -= shape->staged;
  unroll_for_prefetch(shape);
}

void move_staging(struct shape *shape, int *numbers, bool up) {
  if (!shape->prefetch || *numbers == up) return;
  *numbers = up;
  shape->prefetch = up ? 3 : 2;
  unroll_for_prefetch(shape);
}
