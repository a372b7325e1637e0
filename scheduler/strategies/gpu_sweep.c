#include "scheduler/strategies/gpu_sweep.h"

#include "scheduler/model/gpu_model.h"

#include <math.h>
#include <stdlib.h>

enum {
  WIDEST_BAND = 1024,
  FEWEST_BAND_ROWS = 32,
  MOST_SOUGHT_SHAPES = 7,
  WIDEST_VECTOR_ROW = 64, /* threads */
  HEAVY_POINT = 200       /* operations, from which a thread takes one cell */
};

static struct cover sweep_cover(const struct group *group) {
  struct cover cover = plain_cover(group);
  cover.vector = sweep_vector(group);
  return cover;
}

static double estimate_registers(const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct pass *pass = group->passes;
  double doublings = log2(group->shape.cells[slowest_axis(group->grid)]);
  double values = w->sweep_live_values * pass->live + w->sweep_uniform_values * group->uniforms.count +
                  pass->taps.count * (w->sweep_read_values + w->sweep_cell_read_values * doublings);
  values += (sweep_vector(group) - 1) * (w->sweep_lane_values * group->arrays + w->sweep_lane_reads * pass->taps.count);
  double fixed = w->sweep_registers + w->sweep_cell_registers * doublings +
                 (w->sweep_array_registers + w->sweep_cell_array_registers * doublings) * group->arrays +
                 w->sweep_guard_registers * log1p(guarded_excess(group)) +
                 w->sweep_division_registers * log1p(group->division_cost);
  return needed_registers(group, fixed, values);
}

/* The compiler would like to have all of a thread's reads under way at once, and gives that up before it spills. */
static double wanted_registers(const struct group *group, double needed) {
  const struct gpu_weights *w = gpu_weights(group);
  return w->sweep_appetite * needed + w->sweep_read_appetite * group->passes->taps.count * group_words(group);
}

/* The bytes of one row in each plane that must stay in the last cache until the tiles above have read it. */
static double waiting_row_bytes(const struct group *group) {
  double planes = group->arrays * group->shape.threads[2] * group->shape.cells[2];
  for (int v = 0; v < group->inputs; v++) planes += (double)box_size(&group->values.at[v].need, 2) - 1;
  return planes * (double)box_size(&group->box, 0) * group_element_size(group);
}

/* The rows of tiles whose planes stay in the last cache until the tiles above have read them; 0 if that is all rows. */
static int rows_that_stay(const struct group *group) {
  const struct shape *shape = &group->shape;
  if (group->tallies || box_size(&group->reach, 2) == 1) return 0;
  double rows = (double)group->machine->cache_bytes * gpu_weights(group)->safe_cache / waiting_row_bytes(group);
  return rows >= (double)box_size(&group->box, 1)
             ? 0
             : (int)fmin(fmax(rows, FEWEST_BAND_ROWS) / shape->threads[1], WIDEST_BAND);
}

/* Where a launch's threads are limited, a vast grid needs more cells to each. */
static int most_cells(const struct group *group) {
  double threads = group->machine->launch_threads;
  if (threads && 2 * (double)box_volume(&group->box) > threads) return MOST_PATCH_CELLS;
  return group->grid->dimensions && group->cost < HEAVY_POINT ? 4 : 1;
}

static void add_occupancies(struct arena *arena, struct group *trial, shape_list *shapes) {
  trial->shape.own[BAND] = rows_that_stay(trial);
  int roomy = roomy_occupancy(trial->machine, shape_threads(&trial->shape), estimate_registers(trial), 0);
  for (trial->shape.occupancy = (roomy + 1) / 2; trial->shape.occupancy <= roomy + 1; trial->shape.occupancy++)
    APPEND(arena, *shapes, trial->shape);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const int workgroups[AXES + 1][MOST_SOUGHT_SHAPES][AXES] = {
      {{64, 1, 1}},
      {{256, 1, 1}},
      {{128, 2, 1}, {64, 4, 1}, {32, 8, 1}},
      {{32, 4, 2}, {32, 4, 1}, {32, 8, 1}, {64, 4, 1}, {32, 2, 2}, {64, 2, 2}, {128, 2, 1}}};
  int dimensions = group->grid->dimensions;
  for (int w = 0; w < MOST_SOUGHT_SHAPES && workgroups[dimensions][w][0] && group->count == 1; w++)
    for (int cells = 1; cells <= most_cells(group); cells *= 2) {
      struct group trial = *group;
      const int *threads = workgroups[dimensions][w];
      trial.shape = (struct shape){{threads[0], threads[1], threads[2]}, {1, 1, 1}, .occupancy = 1};
      trial.shape.cells[slowest_axis(group->grid)] = cells;
      add_occupancies(arena, &trial, shapes);
      if (cells == 1 || dimensions < 2 || !group->grid->single || threads[0] > WIDEST_VECTOR_ROW) continue;
      trial.shape.cells[slowest_axis(group->grid)] = 1;
      trial.shape.cells[0] = cells;
      add_occupancies(arena, &trial, shapes);
    }
}

/* Loads for one point, less those that a thread's other cells have made already. */
static double loads_per_point(const struct group *group) {
  int axis = slowest_axis(group->grid), cells = group->shape.cells[axis], vector = sweep_vector(group);
  double loads = gpu_weights(group)->looped_load * group->passes->loop;
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    double cost = !tap->plain ? 0 : tap->reach.lo[0] % 16 ? gpu_weights(group)->unaligned_load : 1;
    if (vector > 1) cost *= tap->reach.lo[0] ? 1.0 / vector : pow(vector, -gpu_weights(group)->vector_load);
    loads += axis > 0 && tap->reach.lo[axis] ? cost / cells : cost;
  }
  return loads;
}

/* The points that a workgroup draws from the last cache, over those it computes. */
static double footprint(const struct group *group, const struct cover *cover) {
  double total = group->arrays - group->inputs;
  for (int v = 0; v < group->inputs; v++) {
    double ratio = 1, taps = 0;
    for (int axis = 0; axis < AXES; axis++)
      ratio += (double)(box_size(&group->values.at[v].need, axis) - 1) *
               (axis ? 1 : gpu_weights(group)->sideways_footprint) / (double)cover->core[axis];
    for (int t = 0; t < group->taps.count; t++)
      taps += group->taps.at[t].value == v && group->taps.at[t].plain && llabs(group->taps.at[t].reach.lo[0]) != 1;
    total += group->passes->loop ? ratio : fmin(ratio, taps);
  }
  return total;
}

/* The arrays' worth that main memory moves. Planes that have left the cache are read again, and so are
 * the rows between two bands. */
static double arrays_moved(const struct group *group, const struct cover *cover) {
  const struct gpu_weights *w = gpu_weights(group);
  double rows = (double)(group->shape.own[BAND] ? group->shape.own[BAND] * cover->core[1] : box_size(&group->box, 1));
  double filled = rows * waiting_row_bytes(group) / (double)group->machine->cache_bytes;
  double evicted = 1 / (1 + pow(w->evicting_cache / filled, 4)), moved = group->arrays;
  for (int v = 0; v < group->inputs; v++) {
    const struct box *need = &group->values.at[v].need;
    moved += evicted * (double)(box_size(need, 2) - 1) / (double)cover->core[2];
    if (group->shape.own[BAND]) moved += (double)(box_size(need, 1) - 1) / rows;
  }
  return moved;
}

/* How much more a point costs for the workgroups that test for walls, or wrap around. */
static double guard_factor(const struct group *group, const struct cover *cover) {
  const struct gpu_weights *w = gpu_weights(group);
  double clear = 1;
  for (int axis = 0; axis < AXES; axis++)
    if (box_size(&group->reach, axis) > 1 || group->interior.lo[axis] > -UNBOUNDED)
      clear *= fmax(1 - 2.0 / (double)cover_tiles(*cover, &group->box, axis), 0);
  return 1 + (1 - clear) * (w->sweep_wraps + w->sweep_guards * guarded_excess(group));
}

/* Cycles for one point. A thread loads in batches, as large as its registers allow. */
static double sweep_latency(const struct estimate *estimate, const struct group *group, double loads) {
  const struct gpu_weights *w = gpu_weights(group);
  double cells = shape_cells(&group->shape), batches = loads * group_words(group) / estimate->registers;
  return (fits_in_cache(group) ? w->sweep_cached_latency : w->sweep_thread_latency) / pow(cells, w->cell_overlap) +
         w->batch_latency * batches + w->sweep_operation_latency * gpu_operations(group) +
         w->division_latency * group->division_cost + w->looped_latency * group->passes->loop +
         w->sweep_array_latency * group->arrays + w->sweep_spill_latency * estimate->spilled_bytes / 4 / cells;
}

static void estimate_time(struct estimate *estimate, const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct machine *machine = group->machine;
  struct cover cover = sweep_cover(group);
  int threads = shape_threads(&group->shape), cells = shape_cells(&group->shape);
  double points = (double)box_volume(&group->box), size = group_element_size(group), covered = 1;
  for (int axis = 0; axis < AXES; axis++) covered *= (double)(cover_tiles(cover, &group->box, axis) * cover.core[axis]);
  double loads = loads_per_point(group), spills = estimate->spilled_bytes / 4 / pow(cells, w->spill_sharing);
  double cycle = covered / (machine->units * machine->clock), guards = guard_factor(group, &cover);
  double together = fmin(groups_at_once(estimate, group, threads), ceil(covered / cells / threads / machine->units));
  double instructions = w->sweep_operation_issue * gpu_operations(group) + w->load_issue * loads +
                        (w->sweep_thread_issue + w->uniform_issue * group->uniforms.count) / cells;
  struct demand demands[] = {
      {"memory", w->sweep_memory * memory_seconds(group, points * (size * arrays_moved(group, &cover) +
                                                                   w->sweep_spill_memory * 4 * spills))},
      {"the last cache", points *
                             (w->sweep_cache * size * footprint(group, &cover) + w->sweep_spill_traffic * 4 * spills) /
                             machine->cache_bandwidth},
      {"arithmetic", w->sweep_arithmetic * arithmetic_seconds(group, covered * gpu_operations(group))},
      {"instructions", guards * (1 + w->sweep_reduction * !!group->tallies) * cycle * instructions / w->issue_rate},
      {"loads", cycle * (w->sweep_loads * loads * size / 4 + w->spill_loads * spills) / w->word_rate},
      {"waiting for results", guards * cycle * sweep_latency(estimate, group, loads) / (together * threads)}};
  overlap_demands(estimate, demands, COUNT_OF(demands), w->sweep_sharpness);
  estimate->seconds *= 1 + w->sweep_lone_group / together + w->narrow_sweep / group->shape.threads[0];
  estimate->seconds *= pow(w->vector_sweep, log2(sweep_vector(group)));
  estimate->seconds += machine->launch_seconds;
}

static const char *check_shape(const struct group *group) {
  const struct shape *shape = &group->shape;
  if (group->count > 1) return "a sweep runs one stage";
  if (shape->own[BAND] && (group->tallies || group->grid->dimensions != AXES))
    return "only a sweep in three dimensions, with no reduction, has a band";
  if (workgroup_refusal(group, -1)) return workgroup_refusal(group, -1);
  int vector = sweep_vector(group);
  if (shape_cells(shape) != vector * shape->cells[slowest_axis(group->grid)] || widest_vector(group, vector) != vector)
    return "a thread's cells lie along the last axis, and in one aligned vector along x";
  if (shape_threads(shape) * shape->occupancy > group->machine->threads)
    return "so many workgroups do not fit on a multiprocessor";
  return cover_workgroups(sweep_cover(group), &group->box) > INT32_MAX ? "it needs too many workgroups" : NULL;
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  (void)arena;
  if (check_shape(group)) return refusal(check_shape(group));
  double points = (double)box_volume(&group->box), needed = estimate_registers(group);
  struct estimate estimate = {.bytes = group_array_bytes(group), .flops = points * group->cost, .redundancy = 1};
  allot_registers(&estimate, group, shape_threads(&group->shape), needed, wanted_registers(group, needed));
  estimate_time(&estimate, group);
  return estimate;
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  (void)arena;
  return gpu_launch(group, sweep_cover(group), 0);
}

static const char *phrase(struct arena *arena, const struct group *group) {
  return cover_phrase(arena, group, plain_cover(group), "");
}

static const struct knob knobs[] = {
    WORKGROUP_KNOBS,
    {KNOB("band", own[BAND], 0, WIDEST_BAND), .detail = true, .moves = {move_by_factor}},
    {0},
};

const struct strategy gpu_sweep_strategy = {
    .name = "sweep",
    .description = "sweep",
    .schedule = SCHEDULE_UNFUSED,
    .knobs = knobs,
    .stores_once = true,
    .ignores = "prefetch unroll",
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
};
