#include "scheduler/tiling/gpu_tiling.h"

#include "scheduler/strategies/hexagons.h"
#include "scheduler/tiling/links.h"

#include <stdlib.h>

enum { FARTHEST_REGISTER_READ = 16, LONGEST_QUEUE = 64 };

struct owner owner_of(const struct shape *shape, int64_t x, int64_t y) {
  const int *cells = shape->cells;
  return (struct owner){{(int)floor_divide(x, cells[0]), (int)floor_divide(y, cells[1])},
                        (int)(wrap_index(x, cells[0]) + cells[0] * wrap_index(y, cells[1]))};
}

static int marching_axis(const struct group *group) {
  if (!group->shape.length || !keeps_patches(group)) return -1;
  return group->strategy == &register_streaming_strategy && is_flat(group) ? 1 : slowest_axis(&group->graph->domain);
}

static const char *check_shape(const struct group *group) {
  const struct shape *shape = &group->shape;
  int64_t threads = 1, cells = 1;
  for (int axis = 0; axis < AXES; axis++) {

    bool flat = axis >= GREATER(group->graph->domain.dimensions, 1) || (axis > 0 && axis == marching_axis(group));
    if (flat && shape->threads[axis] * shape->cells[axis] > 1)
      return "a tile is one point thick along the axis it marches on, and those the grid lacks";
    threads *= shape->threads[axis];
    cells *= shape->cells[axis];
  }
  if (threads > group->machine->group_threads || threads % group->machine->warp || cells > MOST_PATCH_CELLS)
    return "a workgroup is whole warps, no more threads than the device allows, and up to 32 cells to a thread";

  if (shape->staged && !shape->length) return "only a tile that marches has an inbox";
  if (!keeps_patches(group)) return NULL;
  if (shape->length && (!shape->prefetch || !shape->unroll))
    return "a tile that marches has a prefetch and an unroll of at least 1";
  if (shape->length && !shape->staged && shape->unroll % shape->prefetch)
    return "without an inbox, unroll is a multiple of prefetch";
  return NULL;
}

static const char *check_reads(const struct group *group) {
  for (int p = 0; p < group->count; p++)
    if (group->passes[p].loop) return "a long weight table runs only as a sweep or in a window";
  for (int t = 0; t < group->taps.count && group->strategy->exchange != EXCHANGE_LINE; t++)
    for (int axis = group->graph->mesh ? 1 : 0; axis < AXES && is_held(group, group->taps.at[t].value); axis++)
      if (group->taps.at[t].reach.lo[axis] < -FARTHEST_REGISTER_READ ||
          group->taps.at[t].reach.hi[axis] > FARTHEST_REGISTER_READ)
        return "a read is too far away for registers";
  return NULL;
}

static int vector_cells(const struct group *group) {
  const struct domain *domain = &group->graph->domain;
  int vector = group->strategy->exchange >= EXCHANGE_LINE ? 1 : WIDEST_LOAD / group_element_size(group);
  while (group->shape.cells[0] % vector || (domain->periodic[0] && domain->cells[0] % vector)) vector /= 2;
  return vector;
}

/* Through tables, a level is a list of places and has no axes. */
static const char *set_table_extents(struct gpu_tiling *tiling, const struct group *group) {
  const struct shape *shape = &group->shape;
  bool sweeps = is_table_sweep(group);
  tiling->span[0] = (int64_t)shape->threads[0] * shape->cells[0];
  tiling->core[0] = sweeps ? tiling->span[0] : (int64_t)region_core(group, (int)tiling->span[0]);
  tiling->core[1] = 1;
  tiling->core[2] = sweeps ? shape->threads[2] * table_levels(group) : GREATER(shape->length, 1);
  if (8 * tiling->core[0] < tiling->span[0]) return "the halo leaves no room in a tile";
  if (!sweeps || !group->graph->mesh)
    tiling->across = ceil_divide(box_size(&group->box, 0) * box_size(&group->box, 1), tiling->core[0]);
  return NULL;
}

static const char *set_extents(struct gpu_tiling *tiling, const struct group *group) {
  if (group->strategy->access) return set_table_extents(tiling, group);
  bool sweeps = group->strategy->exchange == EXCHANGE_NONE;
  struct box reach = group->shape.direct ? group->need[0] : group->reach;
  for (int p = 0; p < group->count; p++) reach = box_hull(reach, group->need[p]);
  for (int axis = 0; axis < AXES; axis++) {
    int64_t step = axis ? 1 : tiling->vector;
    tiling->core[axis] = tiling->span[axis] = (int64_t)group->shape.threads[axis] * group->shape.cells[axis];
    if (axis == tiling->team_axis) tiling->core[axis] = tiling->span[axis] *= tiling->team;
    if (axis == tiling->flow.axis) tiling->core[axis] *= group->shape.length;
    if (axis == tiling->flow.axis || sweeps) continue;
    tiling->halo[axis] = round_up(-reach.lo[axis], step);
    tiling->core[axis] -= tiling->halo[axis] + round_up(reach.hi[axis], step);
    if (tiling->core[axis] < 1) return "the halo leaves no room in a tile";
  }
  return NULL;
}

static void mark_shared_cells(struct gpu_tiling *tiling, const struct group *group, const struct group_tap *tap) {
  const struct shape *shape = &group->shape;
  if (group->strategy == &regions_strategy) {
    if (leaves_column(&tap->reach)) tiling->shared[tap->value].cells = ~0U >> (32 - tiling->cells);
    return;
  }
  struct box targets = box_sum(tap->reach, (struct box){{0}, {shape->cells[0] - 1, shape->cells[1] - 1}});
  targets.lo[2] = targets.hi[2] = 0;
  if (tiling->flow.axis == 1) targets.lo[1] = targets.hi[1] = 0;
  FOR_POINTS(target, targets) {
    struct owner owner = owner_of(shape, target[0], target[1]);
    if (owner.threads[0] || owner.threads[1]) tiling->shared[tap->value].cells |= 1U << owner.cell;
    tiling->padding = GREATER(tiling->padding, abs(owner.threads[0]) + abs(owner.threads[1]) * shape->threads[0]);
  }
}

static int last_reader(const struct group *group, int value) {
  int t = group->taps.count - 1;
  while (group->taps.at[t].value != value || box_volume(&group->taps.at[t].reach) +
                                                     llabs(group->taps.at[t].reach.lo[0]) +
                                                     llabs(group->taps.at[t].reach.lo[1]) ==
                                                 1)
    t--;
  return group->taps.at[t].pass;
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

static void place_shared(struct arena *arena, struct gpu_tiling *tiling, const struct group *group) {
  bool line = group->strategy->exchange == EXCHANGE_LINE;
  for (int t = 0; t < group->taps.count && !line; t++)
    if (is_held(group, group->taps.at[t].value)) mark_shared_cells(tiling, group, &group->taps.at[t]);
  for (int v = 0; v < group->values.count; v++) {
    const struct value_flow *flow = &tiling->flow.values[v];
    struct shared_place *place = &tiling->shared[v];
    if (line && flow->oldest_shared) place->cells = ~0U >> (32 - tiling->cells);
    if (!place->cells) continue;
    place->slots = tiling->flow.axis < 0 ? 1 : flow->oldest_shared - flow->youngest_shared + 2;
    place->slot_size = (int64_t)__builtin_popcount(place->cells) * tiling->threads + 2 * (int64_t)tiling->padding;
    if (line) place->slots = (int)next_power_of_two(place->slots);
    place->offset = tiling->shared_elements;
    tiling->shared_elements += place->slots * place->slot_size;
  }
  if (tiling->flow.axis < 0) reuse_planes(arena, tiling, group);
}

struct gpu_tiling gpu_tiling_new(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  enum exchange exchange = group->strategy->exchange;
  if (exchange == EXCHANGE_ARRAYS) return hexagon_tiling(arena, group);
  struct gpu_tiling tiling = {
      .refusal = check_shape(group), .vector = 1, .flow.axis = -1, .team = GREATER(shape->team, 1)};
  tiling.team_axis = group->graph->domain.dimensions - !!shape->length > 1;
  if (!tiling.refusal && exchange != EXCHANGE_NONE) tiling.refusal = check_reads(group);
  if (tiling.refusal) return tiling;
  tiling.threads = shape->threads[0] * shape->threads[1] * shape->threads[2];
  tiling.cells = shape->cells[0] * shape->cells[1] * shape->cells[2];
  tiling.group_threads = tiling.threads * (exchange == EXCHANGE_SHUFFLE ? group->machine->strips : 1);
  if (exchange != EXCHANGE_NONE) {
    tiling.vector = vector_cells(group);
    tiling.flow = flow_new(arena, group, marching_axis(group),
                           exchange == EXCHANGE_LINE ? (int64_t)tiling.team * tiling.threads * tiling.cells : 1,
                           exchange != EXCHANGE_SHUFFLE);
  }
  tiling.refusal = set_extents(&tiling, group);
  for (int v = 0; v < group->values.count && exchange != EXCHANGE_NONE; v++)
    if (tiling.flow.values[v].depth > LONGEST_QUEUE) tiling.refusal = "values would wait too long in registers";
  tiling.shared = NEW(arena, struct shared_place, group->values.count);
  if (!tiling.refusal && exchange >= EXCHANGE_PLANES) place_shared(arena, &tiling, group);
  if (group->strategy->access == ACCESS_SHARED)
    tiling.shared_elements = ceil_divide(4L * links_followed(arena, group, 0, 1, false).count * shape->threads[0],
                                         group_element_size(group));
  if (group->strategy == &sliding_window_strategy) tiling.shared_elements = tiling.span[0] + group->passes->loop;
  if (exchange == EXCHANGE_REGION)
    tiling.table_words = 1 + (links_followed(arena, group, 0, group->count, false).count + 1) / 2 +
                         group_columns(arena, group) * group_element_size(group) / 4;
  tiling.exchanged = round_up(tiling.shared_elements, WIDEST_LOAD / sizeof(float));
  tiling.shared_elements = tiling.exchanged + (int64_t)shape->staged * held_inputs(group) * (shape->prefetch + 1) *
                                                  tiling.cells * tiling.group_threads;
  return tiling;
}

/* Along x, tiles start on a whole vector. */
int64_t gpu_tile_count(const struct gpu_tiling *tiling, const struct box *box, int axis) {
  if (tiling->across && axis < 2) return axis ? 1 : tiling->across;
  return ceil_divide(box_size(box, axis) + (axis ? 0 : wrap_index(box->lo[0], tiling->vector)) +
                         (axis == tiling->team_axis ? tiling->overhang : 0),
                     tiling->core[axis]);
}

int64_t gpu_workgroups(const struct group *group, const struct gpu_tiling *tiling, const struct box *box) {
  enum { MOST_REDUCING_GROUPS = 4096 }; /* these then loop, and merge their results only once */
  int64_t tiles = 1;
  for (int axis = 0; axis < AXES; axis++) tiles *= gpu_tile_count(tiling, box, axis);
  if (group->strategy->exchange == EXCHANGE_NONE && group->tallies) return LESSER(tiles, MOST_REDUCING_GROUPS);
  return ceil_divide(tiles, tiling->group_threads / tiling->threads) * tiling->team;
}

int gpu_most_repeats(const struct group *group) {
  return group->shape.resident ? LESSER(MOST_REPEATS, MOST_CALL_BYTES / 8 / GREATER(group->uniforms.count, 1)) : 1;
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
