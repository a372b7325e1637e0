#include "scheduler/strategies/ring_model.h"

#include "scheduler/model/gpu_model.h"

#include <math.h>

/* In one turn, for the average thread. */
struct work {
  double operations, reads, read_instructions, transfers, moves, jobs;
  double longest; /* the operations of the thread that has the most */
  int barriers;
};

/* Divisions cost less if they take no branch, by the same share in both precisions. */
static double point_operations(const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  double own = group->shape.own[HASTY] ? w->ring_hasty_division : w->ring_division;
  double change = group->grid->single ? w->single_division * (own / w->ring_division - 1) : own - w->double_division;
  return gpu_operations(group) + change * group->division_cost;
}

static double plane_cells(const struct ring_layout *layout, const struct ring_value *value) {
  return (double)plane_rows(layout, value->halo) * layout->pitch;
}

static double queued_cells(const struct group *group, const struct ring_layout *layout) {
  int queued = 0;
  for (const struct ring_value *value = layout->values; value < layout->values + group->values.count; value++)
    queued += GREATER(lag_count(value->queue) - 1, 0) + value->is_streamed + value->is_ahead;
  return (double)queued * layout->cells;
}

double ring_registers(const struct group *group, const struct ring_layout *layout) {
  const struct gpu_weights *w = gpu_weights(group);
  double live = 0,
         rounds = (double)plane_rows(layout, layout->halo) * layout->pitch / layout->request / layout->threads;
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++)
    live = fmax(live, w->ring_live_values * pass->live + w->ring_read_values * pass->taps.count);
  double fixed = w->ring_registers + w->ring_array_registers * group->arrays +
                 w->ring_job_registers * (layout->jobs.count + ceil(rounds)) +
                 w->ring_guard_registers * has_walls(group);
  return needed_registers(group, fixed,
                          w->ring_queued_values * queued_cells(group, layout) +
                              live * pow(layout->cells, w->ring_cell_values));
}

/* A thread's cells share the reads along the axes on which they lie. */
static void count_core_reads(struct work *work, const struct group *group, const struct ring_layout *layout) {
  const int *cells = group->shape.cells, march = layout->flow.axis;
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++) {
    int lag = layout->flow.lag[tap->pass] - (int)tap->reach.lo[march];
    if (!tap->plain || (is_in_column(layout, &tap->reach) && has_lag(layout->values[tap->value].queue, lag))) continue;
    double reads = (double)layout->cells / GREATER(tap->reach.lo[0] ? cells[0] : 1, tap->reach.lo[1] ? cells[1] : 1);
    work->reads += reads;
    work->read_instructions += reads / layout->vector;
  }
}

static void count_job(struct work *work, const struct group *group, const struct ring_layout *layout,
                      const struct side_job *job) {
  const struct pass *pass = &group->passes[job->pass];
  double share = (double)round_up(job->cells, group->machine->warp) / layout->threads,
         reads = __builtin_popcountll(job->products);
  for (int t = 0; t < pass->taps.count; t++) reads += pass->taps.at[t].plain && pass->taps.at[t].users & job->products;
  double cost = products_cost(pass, job->products) * point_operations(group) / fmax(group->cost, 1);
  work->operations += share * cost;
  work->longest += (job->first_thread ? share : ceil(share)) * cost;
  work->reads += share * reads;
  work->read_instructions += share * reads;
  work->jobs += share;
}

static struct work count_work(const struct group *group, const struct ring_layout *layout) {
  struct work work = {.operations = point_operations(group) * layout->cells, .barriers = layout->sets.count > 0};
  work.longest = work.operations;
  count_core_reads(&work, group, layout);
  for (int j = 0; j < layout->jobs.count; j++) count_job(&work, group, layout, &layout->jobs.at[j]);
  for (int p = 0; p < group->count; p++) work.barriers += layout->waits[p];
  for (int v = 0; v < group->values.count; v++) {
    const struct ring_value *value = &layout->values[v];
    bool is_input = v < group->inputs, has_ring = lag_count(value->ring);
    double written = !has_ring ? 0 : is_input ? plane_cells(layout, value) / layout->threads : layout->cells;
    work.reads += written;
    work.transfers += is_input ? written / layout->request : 0;
    work.transfers +=
        (double)(is_input ? value->is_streamed : group->values.at[v].array >= 0) * layout->cells / layout->vector;
  }
  work.moves = queued_cells(group, layout) * group_words(group) / GREATER(group->shape.unroll, 1);
  return work;
}

/* The arrays' worth that the tiles draw from the last cache, and of that, what they would if they had no halos. */
struct traffic {
  double cached, least;
};

static struct traffic count_traffic(const struct group *group, const struct ring_layout *layout, double length) {
  struct traffic traffic = {group->arrays - group->inputs, group->arrays - group->inputs};
  for (int v = 0; v < group->inputs; v++) {
    const struct ring_value *value = &layout->values[v];
    double lead_in = 1 + (double)(box_size(&group->values.at[v].need, layout->flow.axis) - 1) / length;
    double ring = lag_count(value->ring) ? plane_cells(layout, value) / layout->threads / layout->cells : 0;
    traffic.cached += lead_in * (ring + value->is_streamed);
    traffic.least += lead_in;
  }
  return traffic;
}

static double felt_guards(const struct group *group) {
  return guarded_excess(group) * (group->shape.own[SIDED] ? gpu_weights(group)->ring_sided_guards : 1);
}

static double guard_factor(const struct group *group, const struct ring_layout *layout) {
  const struct gpu_weights *w = gpu_weights(group);
  double clear = 1;
  for (int axis = 0; axis < layout->flow.axis; axis++)
    if (group->interior.lo[axis] > -UNBOUNDED)
      clear *= fmax(1 - 2.0 / (double)cover_tiles(ring_cover(layout), &group->box, axis), 0);
  return 1 + (w->ring_guards * (1 - clear) + w->ring_straggling_guards) * felt_guards(group);
}

/* Cycles from the start of a turn to its end, for a workgroup that has its multiprocessor to itself. */
static double turn_latency(const struct group *group, const struct work *work) {
  const struct gpu_weights *w = gpu_weights(group);
  double own = w->ring_operation_latency * (group->grid->single ? 1 : w->ring_double_latency) * work->longest +
               w->ring_read_latency * work->read_instructions + w->ring_barrier_latency * work->barriers;
  return hypot(own, w->ring_row_latency / group->shape.prefetch) +
         w->ring_stream_wait * w->ring_row_latency * !group->shape.own[AHEAD];
}

static void estimate_time(struct estimate *estimate, const struct group *group, const struct ring_layout *layout) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct machine *machine = group->machine;
  const struct flow *flow = &layout->flow;
  struct work work = count_work(group, layout);
  double points = (double)box_volume(&group->box), bytes = points * group_element_size(group);
  double groups = (double)cover_workgroups(ring_cover(layout), &group->box), per_unit = ceil(groups / machine->units);
  double length = (double)LESSER(group->shape.length, box_size(&group->box, flow->axis));
  double turns = length + (flow->before + flow->after) / 2.0; /* the first and last ones skip some passes */
  double together = fmin(groups_at_once(estimate, group, layout->threads), per_unit),
         guards = guard_factor(group, layout);
  double warps = ceil(together * layout->threads / machine->warp / SCHEDULERS) * SCHEDULERS;
  double cycle =
      per_unit / together * warps * machine->warp * turns / machine->clock; /* of every thread, in every turn */
  double instructions = w->ring_operation_issue * work.operations + w->ring_read_issue * work.read_instructions +
                        w->ring_move_issue * work.moves + w->ring_transfer_issue * work.transfers +
                        w->ring_job_issue * work.jobs + w->ring_turn_issue;
  struct traffic traffic = count_traffic(group, layout, length);
  estimate->flops = groups * layout->threads * turns * work.operations;
  estimate->redundancy = estimate->flops / fmax(points * point_operations(group), 1);
  /* Tiles that start one by one, as others end, drift apart and no longer find their halos in the cache. */
  double missed = w->ring_halo_traffic + w->ring_drifting_traffic * (1 - 1 / together) * (1 - together / per_unit);
  estimate->bytes = bytes * (traffic.least + missed * (traffic.cached - traffic.least));
  struct demand demands[] = {
      {"memory", w->ring_memory * memory_seconds(group, estimate->bytes) * sqrt(per_unit * machine->units / groups)},
      {"the last cache", w->ring_cache * bytes * traffic.cached / machine->cache_bandwidth},
      {"arithmetic", w->ring_arithmetic * guards * cycle * work.operations /
                         (group->grid->single ? machine->single_rate : machine->double_rate)},
      {"instructions", guards * cycle * instructions / w->issue_rate},
      {"exchanging cells", w->ring_exchange * cycle * work.reads * group_words(group) / w->word_rate},
      {"waiting for results",
       guards * ceil(per_unit / together) * turns * turn_latency(group, &work) / machine->clock}};
  overlap_demands(estimate, demands, COUNT_OF(demands), w->ring_sharpness);
  estimate->seconds *=
      (1 + w->ring_spilling * estimate->spilled_bytes / 4 / MOST_REGISTERS) * (1 + w->ring_lone_group / together);
  estimate->seconds *= 1 + w->ring_tail * felt_guards(group) * together / per_unit;
  /* Whatever the fit says, nothing outruns memory. */
  estimate->seconds =
      fmax(estimate->seconds, memory_seconds(group, bytes * group->arrays) + w->above_roof * estimate->seconds);
  estimate->seconds += machine->launch_seconds;
}

struct estimate estimate_rings(struct arena *arena, const struct group *group) {
  struct ring_layout layout = ring_layout_new(arena, group);
  if (layout.refusal) return refusal(layout.refusal);
  struct estimate estimate = {.local_bytes = layout.shared_elements * group_element_size(group)};
  if (gpu_groups_that_fit(group->machine, layout.threads, 1, estimate.local_bytes) < group->shape.occupancy)
    return refusal("so many workgroups do not fit on a multiprocessor");
  if (cover_workgroups(ring_cover(&layout), &group->box) > INT32_MAX) return refusal("it needs too many workgroups");
  double needed = ring_registers(group, &layout);
  estimate.doubt =
      group->stages->program->steps > 1 ? gpu_weights(group)->ring_steps_doubt : gpu_weights(group)->ring_doubt;
  allot_registers(&estimate, group, layout.threads, needed, gpu_weights(group)->ring_appetite * needed);
  estimate_time(&estimate, group, &layout);
  return estimate;
}
