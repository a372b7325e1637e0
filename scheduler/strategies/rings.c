/* Marching through rings: for many fields and wide stencils, where a tile that computed everything in its halo too
 * would do little else. */
#include "scheduler/model/registers.h"
#include "scheduler/strategies/ring_model.h"
#include "scheduler/strategies/ring_profiles.h"

enum {
  LONGEST_PREFETCH = 4,
  MOST_TURNS = 3, /* of the unrolled march; more can overflow the instruction cache */
  MOST_QUEUED = 256,
  LIGHTEST_PASS = 12,   /* operations; lighter ones do better in registers */
  HEAVIEST_TURN = 1200, /* of a thread that has registers to spare, for several cells or for early loads */
  HEAVY_TURN = 400      /* which is long enough for a plane to arrive */
};

/* Lengths at which the tiles fill the chip a whole number of times. */
static void add_lengths(struct arena *arena, const struct group *group, const struct ring_layout *layout,
                        shape_list *shapes) {
  int march = layout->flow.axis;
  struct shape shape = group->shape;
  int64_t across = 1, at_once = (int64_t)group->machine->units * shape.occupancy;
  for (int axis = 0; axis < march; axis++) across *= cover_tiles(ring_cover(layout), &group->box, axis);
  shape.length = 0;
  for (int waves = 1; waves <= 16; waves *= 2) {
    int previous = shape.length;
    shape.length =
        (int)LESSER(ceil_divide(box_size(&group->box, march), GREATER(waves * at_once / across, 1)), LONGEST_GPU_TILE);
    if (shape.length != previous) APPEND(arena, *shapes, shape);
  }
}

static void add_occupancies(struct arena *arena, struct group *trial, shape_list *shapes) {
  struct ring_layout layout = ring_layout_new(arena, trial);
  if (layout.refusal) return;
  double needed = ring_registers(trial, &layout);
  if (needed > gpu_weights(trial)->tolerated_registers * gpu_register_budget(trial->machine, layout.threads, 1)) return;
  int roomy =
      roomy_occupancy(trial->machine, layout.threads, needed, layout.shared_elements * group_element_size(trial));
  for (trial->shape.occupancy = roomy; trial->shape.occupancy >= GREATER(roomy - 1, 1); trial->shape.occupancy--)
    add_lengths(arena, trial, &layout, shapes);
}

/* The fewest queues that leave the rings room. */
static int fewest_queued(struct arena *arena, struct group trial, int most) {
  int *queued = &trial.shape.own[QUEUED];
  *queued = most;
  while (*queued >= 0 && !ring_layout_new(arena, &trial).refusal) --*queued;
  return LESSER(*queued + 1, most);
}

/* With the fewest queues beside the rings, with those that save shared memory, and with all. */
static void add_shape(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  struct group trial = *group;
  double turn = group->cost * shape_cells(&shape);
  if (shape_cells(&shape) > 1 && turn > HEAVIEST_TURN) return;
  shape.length = shape.prefetch = shape.occupancy = 1;
  shape.own[AHEAD] = turn <= HEAVIEST_TURN;
  /* A float is often tiny enough to be doubted, so there the tuner decides. */
  shape.own[HASTY] = group->division_cost > 0 && !group->grid->single;
  shape.own[SIDED] =
      group->grid->dimensions == 2 && has_walls(group); /* in three, the code grows by as much as it gains */
  trial.shape = shape;
  struct ring_layout layout = ring_layout_new(arena, &trial);
  int queued[] = {0, LESSER(layout.deepening, MOST_QUEUED), LESSER(layout.queueable, MOST_QUEUED)};
  if (layout.refusal && layout.sets.count) queued[0] = fewest_queued(arena, trial, queued[1]);
  for (int i = 0; i < COUNT_OF(queued) && layout.sets.count; i++)
    for (int prefetch = 1; prefetch <= 1 + (turn < HEAVY_TURN) && (!i || queued[i] > queued[i - 1]); prefetch++) {
      trial.shape.own[QUEUED] = queued[i];
      trial.shape.prefetch = prefetch;
      add_occupancies(arena, &trial, shapes);
    }
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  /* Threads and cells, along x and y. */
  static const int rows[][4] = {{64, 1, 1, 1}, {128, 1, 1, 1}, {256, 1, 1, 1},
                                {64, 1, 2, 1}, {128, 1, 2, 1}, {128, 1, 4, 1}};
  static const int planes[][4] = {{16, 8, 1, 1},  {32, 4, 1, 1},  {16, 16, 1, 1}, {32, 8, 1, 1},
                                  {32, 12, 1, 1}, {32, 16, 1, 1}, {32, 4, 1, 2},  {32, 8, 1, 2},
                                  {32, 16, 1, 2}, {32, 8, 1, 4},  {16, 16, 2, 1}, {32, 16, 2, 1},
                                  {32, 8, 2, 2},  {16, 16, 2, 2}, {16, 8, 4, 1},  {16, 16, 4, 1}};
  bool is_flat = group->grid->dimensions == 2;
  if (group->cost < LIGHTEST_PASS * group->count) return;
  for (int i = 0; i < (is_flat ? COUNT_OF(rows) : COUNT_OF(planes)); i++) {
    const int *numbers = is_flat ? rows[i] : planes[i];
    if (numbers[2] * group_element_size(group) <= WIDEST_LOAD)
      add_shape(arena, group,
                (struct shape){.threads = {numbers[0], numbers[1], 1}, .cells = {numbers[2], numbers[3], 1}}, shapes);
  }
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  struct ring_layout layout = ring_layout_new(arena, group);
  return gpu_launch(group, ring_cover(&layout), ring_profiles_new(arena, group, &layout).shared_elements);
}

static const char *phrase(struct arena *arena, const struct group *group) {
  struct ring_layout layout = ring_layout_new(arena, group);
  return cover_phrase(arena, group, ring_cover(&layout), "");
}

/* A march that is not unrolled has 0. */
static void move_turns(struct shape *shape, int *numbers, bool up) {
  move_by_one(shape, numbers, up);
  if (*numbers == 1) move_by_one(shape, numbers, up);
}

static const struct knob knobs[] = {
    WORKGROUP_KNOBS,
    {KNOB("length", length, 1, LONGEST_GPU_TILE), .detail = true, .moves = {move_length}},
    {KNOB("prefetch", prefetch, 1, LONGEST_PREFETCH), .detail = true, .moves = {move_by_one}},
    {KNOB("unroll", unroll, 0, MOST_TURNS), .detail = true, .moves = {move_turns}},
    {KNOB("queued", own[QUEUED], 0, MOST_QUEUED), .moves = {move_by_factor}},
    {KNOB("ahead", own[AHEAD], 0, 1), .detail = true, .moves = {move_by_one}},
    {KNOB("hasty", own[HASTY], 0, 1), .detail = true, .moves = {move_by_one}},
    {KNOB("sided", own[SIDED], 0, 1), .detail = true, .moves = {move_by_one}},
    {0},
};

const struct strategy rings_strategy = {
    .name = "rings",
    .description = "marching through rings",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .stores_once = true,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate_rings,
    .describe = describe,
    .phrase = phrase,
};
