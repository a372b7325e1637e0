
#include "scheduler/model/gpu_model.h"

#include <math.h>

double gpu_operations(const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  bool single = group->grid->single;
  double widened = (group->shape.length ? w->marching_widened : w->widened) * group->widened_cost *
                   group->machine->single_rate / group->machine->double_rate;
  return group->cost + widened - group->division_cost - group->function_cost +
         (single ? w->single_division : w->double_division) * group->division_cost +
         (single ? w->single_function : w->double_function) * group->function_cost;
}

double point_latency(const struct group *group, double loads) {
  const struct gpu_weights *w = gpu_weights(group);
  return w->operation_latency * group->cost + w->load_latency * loads;
}

/* Other workgroups on the multiprocessor fill some of the wait. */
double team_barrier_seconds(const struct group *group, int fit, enum handover handover) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct shape *shape = &group->shape;
  double alone = handover == THROUGH_ARRAYS ? w->array_barrier_seconds : w->cluster_barrier_seconds;
  if (!shape->cluster)
    alone = w->team_barrier_seconds + w->member_barrier_seconds * shape->team +
            w->thread_barrier_seconds / (shape->threads[0] * shape->threads[1]);
  return alone / pow(fit, w->barrier_hiding);
}

/* What one thread does in one turn. */
struct turn {
  double flops, exchanges, transfers, moves;
  double direct_reads; /* of inputs that the tile does not hold */
  double spills;       /* in words */
  double instructions;
};

/* The distinct cells of other threads that a pass reads, for taps `first` to `end`. A cell is known already if it lies
 * in the thread's own patch, or if an earlier tap has read it for some other cell of the patch. */
static int foreign_reads(const struct group *group, const struct gpu_tiling *tiling, int first, int end) {
  const struct shape *shape = &group->shape;
  int reads = 0, axis = tiling->flow.axis;

  for (int t = first; t < end; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    if (!tap->plain || !is_held(group, tap->value)) continue;
    int64_t dx = tap->reach.lo[0], dy = axis == 1 ? 0 : tap->reach.lo[1];
    if (axis == 0) reads += dx ? tiling->cells : 0;
    for (int c = 0; c < tiling->cells && axis != 0 && (dx || dy); c++) {
      int64_t x = c % shape->cells[0] + dx, y = c / shape->cells[0] + dy;
      bool known = x >= 0 && x < shape->cells[0] && y >= 0 && y < shape->cells[1];
      for (int e = t - 1; e >= first && !known; e--) {
        const struct group_tap *earlier = &group->taps.at[e];
        if (earlier->value != tap->value || (axis > 0 && earlier->reach.lo[axis] != tap->reach.lo[axis])) continue;
        int64_t from_x = x - earlier->reach.lo[0], from_y = y - (axis == 1 ? 0 : earlier->reach.lo[1]);
        known = from_x >= 0 && from_x < shape->cells[0] && from_y >= 0 && from_y < shape->cells[1];
      }
      reads += !known;
    }
  }
  return reads;
}

double patch_foreign_reads(const struct group *group, const struct gpu_tiling *tiling) {
  double reads = 0;
  for (int first = 0, end = 0; first < group->taps.count; first = end) {
    while (end < group->taps.count && group->taps.at[end].pass == group->taps.at[first].pass) end++;
    reads += foreign_reads(group, tiling, first, end);
  }
  return reads;
}

/* The patches that passes hand on within a turn. */
static int passing_patches(const struct group *group, const struct gpu_tiling *tiling) {
  int passing = 0;
  for (int p = 0; p < group->count; p++) {
    int live = tiling->flow.axis < 0;
    for (int i = 0; i < group->passes[p].products.count && tiling->flow.axis >= 0; i++)
      live += node_at(group->graph, group->passes[p].products.at[i].node)->op != OP_PROBE;
    for (int v = 0; v < group->first_product[p] && tiling->flow.axis < 0; v++)
      live += group->values.at[v].read && group->stages->last_reader[group->values.at[v].node] >= group->first + p;
    passing = GREATER(passing, live);
  }
  return passing;
}

/* The share of a patch's cells for which a tap stays within the patch. */
static double own_share(const struct group *group, const struct gpu_tiling *tiling, const struct box *reach) {
  double share = 1;
  for (int axis = 0; axis < 2; axis++) {
    double cells = tile_form(group)->scattered ? 1 : group->shape.cells[axis];
    double distance = (double)GREATER(GREATER(reach->lo[axis], -reach->hi[axis]), 0);
    if (axis != tiling->flow.axis) share *= fmax(1 - distance / cells, 0);
  }
  return share;
}

/* The patches that wait in registers from one turn to the next. What a thread reads only from shared memory, the
 * compiler drops from its queue. */
static double queued_patches(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct flow *flow = &tiling->flow;
  bool drops = flow->axis > 0 && !tile_form(group)->shuffles;
  double depths[group->values.count + 1], queued = 0;
  for (int v = 0; v < group->values.count; v++)
    depths[v] = drops ? flow->values[v].youngest_shared - 1 : flow->values[v].depth;
  for (const struct group_tap *tap = group->taps.at; drops && tap < group->taps.at + group->taps.count; tap++) {
    double age = flow->lag[tap->pass] - flow->values[tap->value].lag - (double)tap->reach.lo[flow->axis];
    if (is_held(group, tap->value))
      depths[tap->value] = fmax(depths[tap->value], age * pow(own_share(group, tiling, &tap->reach), w->own_queues));
  }
  for (int v = 0; v < group->values.count; v++)
    queued += w->youngest_values * fmin(fmax(depths[v], 0), 1) + w->queued_values * fmax(depths[v] - 1, 0);
  return queued;
}

double tile_registers(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  int live = 0, taps = 0;
  for (int p = 0; p < group->count; p++) {
    live = GREATER(live, group->passes[p].live);
    taps = GREATER(taps, group->passes[p].taps.count);
  }
  double patches = queued_patches(group, tiling) + w->passing_values * passing_patches(group, tiling);
  if (!group->shape.staged) patches += w->prefetched_values * held_inputs(group) * group->shape.prefetch;
  double values = patches * tiling->cells + w->live_values * live + w->tap_values * taps +
                  w->uniform_values * group->uniforms.count;
  double fixed = w->tile_registers + w->column_registers * tiling->cells / tiling->vector +
                 w->array_registers * group->arrays + w->direct_registers * group->shape.direct * taps +
                 w->resident_registers * group->shape.resident + w->unrolled_registers * group->shape.unroll +
                 w->division_registers * log1p(group->division_cost);
  if (tile_form(group)->finding_registers) fixed += tile_form(group)->finding_registers(group, tiling);
  if (has_walls(group))
    fixed += w->guard_registers + (tiling->flow.axis ? w->guarded_read_registers * taps * tiling->cells : 0);
  return needed_registers(group, fixed, values);
}

static struct turn count_turn(const struct group *group, const struct gpu_tiling *tiling, double spilled_bytes) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct tile_form *form = tile_form(group);
  struct turn turn = {.flops = gpu_operations(group) * tiling->cells,
                      .transfers = (double)(group->arrays - group->inputs + held_inputs(group)) * tiling->cells,
                      .spills = spilled_bytes / 4};
  turn.exchanges = w->staging_exchanges * group->shape.staged * held_inputs(group) * tiling->cells;
  turn.exchanges += (form->foreign_reads ? form->foreign_reads : patch_foreign_reads)(group, tiling);
  for (int t = 0; t < group->taps.count && group->shape.direct; t++)
    turn.direct_reads += (group->taps.at[t].plain && !is_held(group, group->taps.at[t].value)) * tiling->cells;
  for (int v = 0; v < group->values.count; v++) {
    int depth = tiling->flow.values[v].depth;
    turn.exchanges += __builtin_popcount(tiling->shared[v].cells);
    if (depth)
      turn.moves +=
          (double)tiling->cells * depth / group->shape.unroll * (depth < group->shape.unroll ? w->renamed_moves : 1);
  }
  double per_exchange = form->shuffles ? w->shuffle_issue * group_words(group)
                                       : w->exchange_issue * (form->fixed_addresses ? 1 : w->address_issue);
  turn.instructions = w->operation_issue * turn.flops + per_exchange * turn.exchanges +
                      w->move_issue * turn.moves * group_words(group) +
                      w->transfer_issue * turn.transfers / tiling->vector + w->direct_issue * turn.direct_reads +
                      w->spill_issue * turn.spills + w->turn_issue +
                      (form->fixed_addresses || form->shuffles ? w->pass_issue : w->ring_issue) * group->count;
  return turn;
}

static double useful_turns(const struct group *group, const struct gpu_tiling *tiling) {
  return (double)LESSER(group->shape.length, ceil_divide(box_size(&group->box, tiling->flow.axis), tiling->flow.unit));
}

static double turns_per_tile(const struct group *group, const struct gpu_tiling *tiling) {
  if (tiling->flow.axis < 0) return 1;
  return (double)round_up((int64_t)useful_turns(group, tiling) + tiling->flow.before + tiling->flow.after,
                          group->shape.unroll);
}

/* The share of tiles that have no wall at their side. */
static double clear_share(const struct group *group, const struct gpu_tiling *tiling) {
  double inside = 1;
  for (int axis = 0; axis < AXES; axis++)
    if (axis != tiling->flow.axis && group->interior.lo[axis] > -UNBOUNDED)
      inside *= fmax(1 - 2.0 / (tiling->across ? sqrt((double)tiling->across)
                                               : (double)cover_tiles(tile_cover(tiling), &group->box, axis)),
                     0);
  return inside;
}

double tile_guard_factor(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  return 1 + (w->guards * (1 - clear_share(group, tiling)) + w->straggling_guards) * guarded_excess(group);
}

/* Cycles from the start of a turn to its end, for a warp that has its multiprocessor to itself. */
static double turn_latency(const struct group *group, const struct gpu_tiling *tiling, const struct turn *turn) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct shape *shape = &group->shape;
  double waiting = fits_in_cache(group) ? w->cached_row_latency : w->row_latency;
  double work = (w->work_latency * turn->flops * (group->grid->single ? 1 : w->double_latency) +
                 w->exchange_latency * turn->exchanges) *
                    (1 + w->small_patch_latency / tiling->cells) +
                w->spill_latency * turn->spills + w->turn_latency;
  if (tiling->flow.axis < 0) return waiting + work + group->count * w->pass_latency;
  if (tiling->exchanged) work += w->barrier_latency + w->warp_barrier_latency * tiling->threads / group->machine->warp;
  if (shape->direct) return work + w->direct_waits * waiting;
  return hypot(work, waiting / shape->prefetch * (shape->staged ? 1 : w->register_wait));
}

/* What slows a kernel whichever resource limits it. */
static double surcharge(const struct group *group, const struct gpu_tiling *tiling, const struct turn *turn) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct shape *shape = &group->shape;
  double forms = !tiling->flow.axis ? w->line_loop : has_walls(group) ? w->walled_loop : 1;
  double loop = turn->instructions * GREATER(shape->unroll, 1) * forms;
  double factor = 1 + w->spilling * turn->spills / MOST_REGISTERS + w->long_loop * loop / (loop + w->loop_instructions);
  if (tile_form(group)->surcharge) factor *= tile_form(group)->surcharge(group, tiling);
  if (tiling->flow.axis < 0 && tiling->exchanged && !fits_in_cache(group)) factor *= 1 + w->standing;
  if (!tiling->flow.axis) return factor * (shape->staged ? w->staged_line : w->unstaged_line);
  return tiling->flow.axis < 0 || shape->staged || shape->direct
             ? factor
             : factor * (1 + w->register_prefetch / shape->prefetch);
}

/* The share of the borders between tiles that fall within a unit of so many bytes. */
static double split_share(const struct group *group, const struct gpu_tiling *tiling, int64_t unit) {
  if (tiling->flow.axis == 0 || tiling->across) return 0;
  int64_t row = tiling->core[0] * group_element_size(group);
  return 1 - (double)LESSER(row & -row, unit) / (double)unit;
}

/* In the bytes that would take as long. A sector that two tiles each write a part of is fetched and written twice. */
static double ragged_bytes(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  int outputs = group->arrays - group->inputs;
  double borders = (double)box_volume(&group->box) / (double)tiling->core[0];
  double sector =
      w->split_sector * pow(outputs, w->ragged_growth) * pow(split_share(group, tiling, SECTOR), w->split_sharpness);
  return borders * outputs * (sector + w->split_line * split_share(group, tiling, GPU_LINE));
}

/* Neighbouring tiles leave most of a halo in the cache, unless the rows that all of them stream through crowd it out.
 */
static double tile_bytes(const struct group *group, const struct gpu_tiling *tiling, double redundancy,
                         double together) {
  const struct gpu_weights *w = gpu_weights(group);
  double size = group_element_size(group), points = (double)box_volume(&group->box);
  double streamed = together * group->machine->units * tiling->group_threads * tiling->cells * size *
                    (group->arrays + w->streamed_ahead * held_inputs(group) * group->shape.prefetch) /
                    (double)group->machine->cache_bytes;
  double missed = w->halo_traffic + w->crowded_halo_traffic * streamed / (streamed + w->crowded_cache);
  double lead_in = tiling->flow.axis < 0 ? 1 : turns_per_tile(group, tiling) / useful_turns(group, tiling);
  double reads = group->inputs * lead_in * (1 + missed * fmax(redundancy / lead_in - 1, 0));
  double tables = 4.0 * tiling->table_words * (double)cover_workgroups(tile_cover(tiling), &group->box) *
                  tiling->threads * tiling->cells;
  return points * size * (group->arrays - group->inputs + reads) + tables;
}

/* The workgroups that the busiest multiprocessor runs. Teams come and go whole. */
static double groups_per_unit(const struct group *group, double groups, int fit) {
  double waves = group->shape.team
                     ? ceil(groups / group->shape.team / (double)teams_at_once(group->machine, &group->shape, fit))
                     : 1;
  return waves > 1 ? waves * fit : ceil(groups / group->machine->units);
}

/* The last tiles along the march may be shorter than the others. */
static double filled_share(const struct group *group, const struct gpu_tiling *tiling) {
  if (tiling->flow.axis < 0) return 1;
  double tiles =
      (double)ceil_divide(box_size(&group->box, tiling->flow.axis), tiling->flow.unit) / useful_turns(group, tiling);
  return tiles / ceil(tiles);
}

/* How the workgroups fill the chip. */
struct load {
  double groups, turns;
  double together; /* on a multiprocessor */
  double waves;    /* of so many, on the busiest one */
  double seconds;  /* for it, if each turn of each thread took one lane for one cycle */
};

/* Each of a multiprocessor's schedulers has its own warps, and the one with the most sets the pace. */
static struct load spread_load(const struct group *group, const struct gpu_tiling *tiling, int fit) {
  const struct machine *machine = group->machine;
  struct load load = {(double)cover_workgroups(tile_cover(tiling), &group->box),
                      .turns = turns_per_tile(group, tiling)};
  load.groups *= filled_share(group, tiling);
  double per_unit = groups_per_unit(group, load.groups, fit);
  load.together = fmin(fit, per_unit);
  load.waves = ceil(per_unit / fit);
  double warps = ceil(load.together * tiling->group_threads / machine->warp / SCHEDULERS) * SCHEDULERS;
  load.seconds = per_unit / load.together * warps * machine->warp * load.turns / machine->clock;
  return load;
}

static bool is_strided(const struct group *group, const struct gpu_tiling *tiling) {
  return !tile_form(group)->scattered && group->shape.cells[0] > tiling->vector;
}

/* The words that pass through a multiprocessor's own memory and first cache. */
static double exchanged_words(const struct group *group, const struct gpu_tiling *tiling, const struct turn *turn) {
  const struct gpu_weights *w = gpu_weights(group);
  double per_exchange = !tile_form(group)->shuffles ? 1 : group->machine->shuffles ? w->shuffle : w->emulated_shuffle;
  double numbers = turn->exchanges * per_exchange +
                   turn->transfers * (w->transfer_exchanges + is_strided(group, tiling)) +
                   turn->direct_reads * w->direct_exchanges;
  return numbers * group_words(group) + w->spill_exchanges * turn->spills;
}

static void overlap_resources(struct estimate *estimate, const struct group *group, const struct gpu_tiling *tiling,
                              const struct turn *turn, const struct load *load) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct machine *machine = group->machine;
  double guards = tile_guard_factor(group, tiling),
         busy = guards * (1 + w->reduction * !!group->tallies) * load->seconds;
  double idle = load->waves * load->together * machine->units / load->groups;
  double moving = (1 + w->strided * is_strided(group, tiling)) * pow(idle, w->idle_units) *
                  memory_seconds(group, estimate->bytes + ragged_bytes(group, tiling));
  double fetched = group->inputs * (1 + w->strided_copies * group->shape.staged * is_strided(group, tiling));
  double cached_words = load->groups * tiling->group_threads * load->turns *
                        (fetched * tiling->cells * group_words(group) + w->spill_traffic * turn->spills);
  struct demand demands[] = {
      {"memory", w->tile_memory * moving},
      {"the last cache", w->tile_cache * 4 * cached_words / machine->cache_bandwidth},
      {"arithmetic",
       w->tile_arithmetic * busy * turn->flops / (group->grid->single ? machine->single_rate : machine->double_rate)},
      {"instructions", busy * turn->instructions / w->issue_rate},
      {"exchanging cells", w->tile_exchange * load->seconds * exchanged_words(group, tiling, turn) / w->word_rate},
      {"waiting for results", guards * load->waves * load->turns * turn_latency(group, tiling, turn) / machine->clock}};
  overlap_demands(estimate, demands, COUNT_OF(demands),
                  tiling->flow.axis < 0 && load->together == 1 ? w->lone_tile_sharpness : w->tile_sharpness);
}

/* What a turn's barrier adds. Along a line the next chunks travel meanwhile, so it costs less where memory is busy. */
static double barrier_seconds(const struct group *group, const struct gpu_tiling *tiling, const struct load *load,
                              double memory_share) {
  const struct gpu_weights *w = gpu_weights(group);
  double team = group->shape.team ? team_barrier_seconds(group, (int)load->together, THROUGH_SHARED_MEMORY) : 0;
  if (tiling->flow.axis || !tiling->exchanged) return team;
  return (w->line_turn_seconds / load->together + w->line_team * team) *
         pow(fmax(1 - memory_share, 0), w->line_overlap);
}

static void estimate_time(struct estimate *estimate, const struct group *group, const struct gpu_tiling *tiling,
                          int fit) {
  const struct gpu_weights *w = gpu_weights(group);
  struct turn turn = count_turn(group, tiling, estimate->spilled_bytes);
  struct load load = spread_load(group, tiling, fit);
  double points = (double)box_volume(&group->box), warps = load.together * tiling->group_threads / group->machine->warp;
  estimate->redundancy = load.groups * tiling->group_threads * load.turns * tiling->cells / points;
  estimate->flops = estimate->redundancy * points * gpu_operations(group);
  estimate->bytes = tile_bytes(group, tiling, estimate->redundancy, load.together);
  overlap_resources(estimate, group, tiling, &turn, &load);
  estimate->seconds *= surcharge(group, tiling, &turn) * (1 + w->few_warps / warps) *
                       (1 + w->lone_group * !!tiling->exchanged / load.together);
  estimate->seconds *= 1 + w->small_first_cache * (group->arrays + turn.spills) * load.together *
                               (double)estimate->local_bytes / (double)group->machine->local_bytes;
  estimate->seconds *= 1 + w->tile_tail * guarded_excess(group) / (load.waves * tiling->cells);
  /* Whatever the fit says, nothing outruns the hardware. */
  double memory = memory_seconds(group, group_array_bytes(group));
  double roof = fmax(memory, arithmetic_seconds(group, estimate->flops));
  estimate->seconds = fmax(estimate->seconds, roof + w->above_roof * estimate->seconds);
  estimate->seconds += load.waves * (tiling->flow.axis < 0 ? group->count : load.turns) *
                       barrier_seconds(group, tiling, &load, memory / estimate->seconds);
  if (!group->shape.resident) estimate->seconds += group->machine->launch_seconds;
  else if (load.groups > 1) estimate->seconds += w->grid_barrier_seconds + w->arrival_seconds * load.groups;
}

const char *tile_lacks_room(const struct group *group, const struct gpu_tiling *tiling) {
  return tiling->shared_elements * group_element_size(group) > group->machine->group_bytes
             ? "it needs more shared memory than a workgroup has"
             : NULL;
}

/* None of these rests on a guess, so a plan file that once ran always will. */
static const char *launch_refusal(const struct group *group, const struct gpu_tiling *tiling) {
  const struct machine *machine = group->machine;
  const struct shape *shape = &group->shape;
  if (tile_lacks_room(group, tiling)) return tile_lacks_room(group, tiling);
  if (gpu_groups_that_fit(machine, tiling->group_threads, 1, tiling->shared_elements * group_element_size(group)) <
      shape->occupancy)
    return "so many workgroups do not fit on a multiprocessor";
  int64_t groups = cover_workgroups(tile_cover(tiling), &group->box);
  if (groups > INT32_MAX) return "it needs too many workgroups";
  if (!shape->resident) return NULL;
  if (team_unavailable(machine, false)) return team_unavailable(machine, false);
  if (!group_can_repeat(group) || gpu_most_repeats(group) < 2)
    return "only a whole step with no reduction can be resident";
  return groups > (int64_t)machine->units * shape->occupancy ? "the tiles do not all fit on the chip at once" : NULL;
}

struct estimate gpu_estimate_tile(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  if (shape->resident && shape->direct) return refusal("a resident tile cannot be direct");
  struct gpu_tiling tiling = gpu_tiling_new(arena, group);
  const char *why = tiling.refusal ? tiling.refusal : launch_refusal(group, &tiling);
  if (why) return refusal(why);
  struct estimate estimate = {.local_bytes = tiling.shared_elements * group_element_size(group)};
  double needed = tile_registers(group, &tiling);
  allot_registers(&estimate, group, tiling.group_threads, needed, gpu_weights(group)->tile_appetite * needed);
  estimate_time(&estimate, group, &tiling,
                shape->team && !shape->cluster ? shape->occupancy
                                               : groups_at_once(&estimate, group, tiling.group_threads));
  return estimate;
}
