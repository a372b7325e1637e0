#include "scheduler/strategies/gpu_sweep.h"

#include "scheduler/model/gpu_model.h"

#include <math.h>
#include <stdlib.h>

enum {
  WIDEST_BAND = 1024,
  FEWEST_BAND_ROWS = 32,
  HEAVY_POINT = 200 /* operations, from which a thread takes one cell */
};

static int estimate_registers(const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct pass *pass = group->passes;
  int cells = shape_cells(&group->shape);
  double reads = fmin(pass->taps.count * cells, w->sweep_reads + w->sweep_cell_reads * cells);
  return thread_registers(group, w->sweep_registers, pass->live + (int)(w->read_registers * reads));
}

/* The rows of tiles whose planes stay in the last cache until the tiles above have read them; 0 if that is all rows. */
static int rows_that_stay(const struct group *group) {
  const struct shape *shape = &group->shape;
  if (group->tallies || box_size(&group->reach, 2) == 1) return 0;
  double planes = group->arrays * shape->threads[2] * shape->cells[2];
  for (int v = 0; v < group->inputs; v++) planes += (double)box_size(&group->values.at[v].need, 2) - 1;
  double rows = (double)group->machine->cache_bytes * gpu_weights(group)->safe_cache /
                (planes * (double)box_size(&group->box, 0) * group_element_size(group));
  return rows >= (double)box_size(&group->box, 1)
             ? 0
             : (int)fmin(fmax(rows, FEWEST_BAND_ROWS) / shape->threads[1], WIDEST_BAND);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const int workgroups[AXES + 1][5][AXES] = {{{64, 1, 1}},
                                                    {{256, 1, 1}},
                                                    {{128, 2, 1}, {64, 4, 1}, {32, 8, 1}},
                                                    {{32, 4, 2}, {32, 4, 1}, {32, 8, 1}, {64, 4, 1}, {32, 2, 2}}};
  int dimensions = group->grid->dimensions;
  for (int w = 0; w < 5 && workgroups[dimensions][w][0] && group->count == 1; w++)
    for (int cells = 1; cells <= (dimensions && group->cost < HEAVY_POINT ? 4 : 1); cells *= 2) {
      struct group trial = *group;
      const int *threads = workgroups[dimensions][w];
      trial.shape = (struct shape){{threads[0], threads[1], threads[2]}, {1, 1, 1}, .occupancy = 1};
      trial.shape.cells[slowest_axis(group->grid)] = cells;
      trial.shape.own[BAND] = rows_that_stay(&trial);
      int fit = gpu_groups_that_fit(group->machine, threads[0] * threads[1] * threads[2],
                                    LESSER(estimate_registers(&trial), MOST_REGISTERS), 0);
      for (int occupancy = GREATER(fit - 1, 1); occupancy <= fit + 1; occupancy++) {
        trial.shape.occupancy = occupancy;
        APPEND(arena, *shapes, trial.shape);
      }
    }
}

/* Loads for one point, less those that a thread's other cells have made already. */
static double loads_per_point(const struct group *group, int cells) {
  int axis = slowest_axis(group->grid);
  double loads = group->passes->loop;
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    double cost = !tap->plain ? 0 : tap->reach.lo[0] % 16 ? gpu_weights(group)->unaligned_load : 1;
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

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  (void)arena;
  const struct machine *machine = group->machine;
  if (group->count > 1) return refusal("a sweep runs one stage");
  if (group->shape.own[BAND] && (group->tallies || group->grid->dimensions != AXES))
    return refusal("only a sweep in three dimensions, with no reduction, has a band");
  if (workgroup_refusal(group, -1)) return refusal(workgroup_refusal(group, -1));
  struct cover cover = plain_cover(group);
  int threads = shape_threads(&group->shape), cells = shape_cells(&group->shape);
  if (cells != group->shape.cells[slowest_axis(group->grid)])
    return refusal("a thread's cells lie along the last axis");
  if (threads * group->shape.occupancy > machine->threads)
    return refusal("so many workgroups do not fit on a multiprocessor");
  if (cover_workgroups(cover, &group->box) > INT32_MAX) return refusal("it needs too many workgroups");
  double points = (double)box_volume(&group->box), size = group_element_size(group), covered = 1;
  for (int axis = 0; axis < AXES; axis++) covered *= (double)(cover_tiles(cover, &group->box, axis) * cover.core[axis]);
  struct estimate estimate = {.bytes = points * size * group->arrays,
                              .flops = points * group->cost,
                              .redundancy = 1,
                              .registers = estimate_registers(group)};
  int budget = gpu_register_budget(machine, threads, group->shape.occupancy);
  double loads = loads_per_point(group, cells), spilled = w->spill_loads * fmax(estimate.registers - budget, 0),
         cycle = covered / (machine->units * machine->clock);
  double in_flight = (double)threads * group->shape.occupancy;
  struct demand demands[] = {
      {"memory", memory_seconds(group, estimate.bytes)},
      {"the last cache", w->sweep_cache * points * size * footprint(group, &cover) / machine->cache_bandwidth},
      {"arithmetic",
       fmax(arithmetic_seconds(group, covered * group->cost),
            cycle * (group->cost + w->load_issue * loads + w->sweep_thread_issue / cells) / w->issue_rate)},
      {"loads", cycle * (loads * size / 4 + spilled) / w->word_rate},
      {"waiting for results", cycle * (w->sweep_thread_latency / cells + point_latency(group, loads)) / in_flight}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), w->sweep_sharpness);
  estimate.seconds += machine->launch_seconds;
  return estimate;
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  (void)arena;
  return gpu_launch(group, plain_cover(group), 0);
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
    .ignores = "prefetch unroll",
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
};
