
#include "scheduler/model/gpu_model.h"

#include <math.h>

int thread_registers(const struct group *group, double fixed, int values) {
  return (int)(fixed + gpu_weights(group)->reduction_registers * group->tallies) +
         values * group_element_size(group) / 4;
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
  int registers;
};

/* The distinct cells of other threads that a pass reads, for taps `first` to `end`. A cell is known already if it lies
 * in the thread's own patch, or if an earlier tap has read it for some other cell of the patch. */
static int foreign_reads(const struct group *group, const struct gpu_tiling *tiling, int first, int end) {
  const struct shape *shape = &group->shape;
  int reads = 0, axis = tiling->flow.axis;

  for (int t = first; t < end; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    if (!tap->plain) continue;
    if (!is_held(group, tap->value)) {
      reads += tiling->cells;
      continue;
    }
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

static bool has_walls(const struct group *group) {
  for (int axis = 0; axis < AXES; axis++)
    if (group->interior.lo[axis] > -UNBOUNDED) return true;
  return false;
}

/* The patches that are in registers at once: the queues, and what passes hand on within a turn. */
static int live_patches(const struct group *group, const struct gpu_tiling *tiling) {
  int queued = group->shape.staged ? 0 : held_inputs(group) * group->shape.prefetch, passing = 0;
  for (int v = 0; v < group->values.count; v++) queued += tiling->flow.values[v].depth;
  for (int p = 0; p < group->count; p++) {
    int live = tiling->flow.axis < 0 ? 1 : group->passes[p].products.count;
    for (int v = 0; v < group->first_product[p] && tiling->flow.axis < 0; v++)
      live += group->values.at[v].read && group->stages->last_reader[group->values.at[v].node] >= group->first + p;
    passing = GREATER(passing, live);
  }
  return queued + passing;
}

int tile_registers(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  int live = 0, taps = 0;
  for (int p = 0; p < group->count; p++) {
    live = GREATER(live, group->passes[p].live);
    taps = GREATER(taps, group->passes[p].taps.count);
  }
  /* The compiler hides a few intermediate results among the patches, but not many. */
  int values = live_patches(group, tiling) * tiling->cells + (int)fmax(live / w->live_divisor, live - w->hidden_live);
  int tests = (int)(taps * tiling->cells / w->reads_per_guard) +
              (int)(fmax(taps - w->few_taps, 0) * tiling->cells / w->crowded_reads_per_guard);
  int finding = tile_form(group)->finding_registers ? tile_form(group)->finding_registers(group, tiling) : 0;
  int columns = tiling->cells / tiling->vector;
  double guards = has_walls(group) ? w->guard_registers + (tiling->flow.axis ? tests : 0) : 0;
  return thread_registers(group, w->tile_registers + finding + guards + w->column_registers * columns, values);
}

static struct turn count_turn(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  struct turn turn = {.flops = group->cost * tiling->cells,
                      .transfers = (double)group->arrays * tiling->cells,
                      .registers = tile_registers(group, tiling)};
  turn.exchanges = w->staging_exchanges * group->shape.staged * group->inputs * tiling->cells;
  turn.exchanges +=
      (tile_form(group)->foreign_reads ? tile_form(group)->foreign_reads : patch_foreign_reads)(group, tiling);
  for (int v = 0; v < group->values.count; v++) {
    int depth = tiling->flow.values[v].depth;
    turn.exchanges += __builtin_popcount(tiling->shared[v].cells);
    if (depth)
      turn.moves +=
          (double)tiling->cells * depth / group->shape.unroll * (depth < group->shape.unroll ? w->renamed_moves : 1);
  }

  return turn;
}

static double turns_per_tile(const struct group *group, const struct gpu_tiling *tiling) {
  if (tiling->flow.axis < 0) return 1;
  int64_t length =
      LESSER(group->shape.length, ceil_divide(box_size(&group->box, tiling->flow.axis), tiling->flow.unit));
  return (double)round_up(length + tiling->flow.before + tiling->flow.after, group->shape.unroll);
}

double tile_guard_factor(const struct group *group, const struct gpu_tiling *tiling) {
  double inside = 1, plain = 0, guarded = 0;
  for (int axis = 0; axis < AXES; axis++)
    if (axis != tiling->flow.axis && group->interior.lo[axis] > -UNBOUNDED)
      inside *= fmax(1 - 2.0 / (tiling->across ? sqrt((double)tiling->across)
                                               : (double)cover_tiles(tile_cover(tiling), &group->box, axis)),
                     0);
  for (int p = 0; p < group->count; p++) {
    plain += group->passes[p].plain.code.count;
    guarded += group->passes[p].guarded.code.count;
  }
  return 1 + gpu_weights(group)->guards * (1 - inside) * fmax(guarded / plain - 1, 0);
}

/* Cycles from the start of a turn to its end, for a warp that has its multiprocessor to itself. */
static double turn_latency(const struct group *group, const struct gpu_tiling *tiling, const struct turn *turn,
                           bool cached) {
  const struct gpu_weights *w = gpu_weights(group);
  double words = group_element_size(group) / 4.0, waiting = cached ? w->cache_latency : w->memory_latency;
  double work = w->work_latency * (turn->flops * words + w->exchange_latency * turn->exchanges) *
                    (1 + w->small_patch_latency / tiling->cells) +
                w->turn_latency;
  if (tiling->flow.axis < 0) return waiting + work + group->count * (w->barrier_latency + w->pass_latency);
  return fmax(work + (tile_form(group)->shuffles ? 0 : w->barrier_latency), waiting / group->shape.prefetch);
}

static bool has_wide_stencil(const struct group *group) {
  for (int t = 0; t < group->taps.count; t++)
    if (group->taps.at[t].plain && group->taps.at[t].reach.hi[2] > 1) return true;
  return false;
}

/* What slows a kernel whichever resource limits it. */
static double surcharge(const struct group *group, const struct gpu_tiling *tiling, int registers) {
  const struct gpu_weights *w = gpu_weights(group);
  double budget = gpu_register_budget(group->machine, tiling->group_threads, group->shape.occupancy),
         factor = 1 + w->spilling * fmax(registers / budget - 1, 0);
  if (tile_form(group)->surcharge) factor *= tile_form(group)->surcharge(group, tiling);
  if (tiling->flow.axis == 2 && !group->shape.direct && has_wide_stencil(group)) factor *= 1 + w->wide;
  if (group->shape.direct) factor *= 1 + w->direct;

  if (group->count == 1 && !group->shape.resident) factor *= 1 + w->alone;
  if (tiling->flow.axis < 0 && tiling->exchanged && !fits_in_cache(group)) factor *= 1 + w->standing;
  return tiling->flow.axis < 0 || group->shape.staged ? factor
                                                      : factor * (1 + w->register_prefetch / group->shape.prefetch);
}

/* The workgroups that the busiest multiprocessor runs. Teams come and go whole. */
static double groups_per_unit(const struct group *group, double groups, int fit) {
  double waves = group->shape.team
                     ? ceil(groups / group->shape.team / (double)teams_at_once(group->machine, &group->shape, fit))
                     : 1;
  return waves > 1 ? waves * fit : ceil(groups / group->machine->units);
}

static void estimate_time(struct estimate *estimate, const struct group *group, const struct gpu_tiling *tiling,
                          int fit) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct machine *machine = group->machine;
  struct turn turn = count_turn(group, tiling);
  const struct tile_form *form = tile_form(group);
  double words = group_element_size(group) / 4.0, points = (double)box_volume(&group->box),
         guards = tile_guard_factor(group, tiling);
  double groups = (double)cover_workgroups(tile_cover(tiling), &group->box), turns = turns_per_tile(group, tiling),
         per_unit = groups_per_unit(group, groups, fit);
  /* Each of a multiprocessor's schedulers has its own warps, and the one with the most sets the pace. */
  double together = fmin(fit, per_unit), warps = together * tiling->group_threads / machine->warp;
  double busiest = per_unit / together * ceil(warps / SCHEDULERS) * SCHEDULERS * machine->warp * turns / machine->clock;
  bool strided = !form->scattered && group->shape.cells[0] > tiling->vector;
  estimate->redundancy = groups * tiling->group_threads * turns * tiling->cells / points;
  estimate->flops = estimate->redundancy * points * group->cost;
  estimate->bytes = points * 4 * words * (group->arrays + group->inputs * w->halo_traffic * (estimate->redundancy - 1));
  estimate->bytes += 4.0 * tiling->table_words * groups * tiling->threads * tiling->cells;
  double issued = turn.flops + w->exchange_issue * turn.exchanges * (form->fixed_addresses ? 1 : w->address_issue) +
                  w->move_issue * turn.moves * words + w->transfer_issue * turn.transfers + w->turn_issue;
  double computing =
      fmax(turn.flops / (words == 2 ? machine->double_rate : machine->single_rate), issued / w->issue_rate);
  double exchanging = (turn.exchanges * (!form->shuffles     ? 1
                                         : machine->shuffles ? w->shuffle
                                                             : w->emulated_shuffle) +
                       turn.transfers * (1 + strided)) *
                      words / w->word_rate;
  struct demand demands[] = {
      {"memory", w->tile_memory * (1 + w->strided * strided) * memory_seconds(group, estimate->bytes)},
      {"arithmetic", w->tile_arithmetic * (1 + w->reduction * !!group->tallies) * guards * busiest * computing},
      {"exchanging cells", w->tile_exchange * busiest * exchanging},
      {"waiting for results", guards * ceil(per_unit / fit) * turns *
                                  turn_latency(group, tiling, &turn, fits_in_cache(group)) / machine->clock}};
  overlap_demands(estimate, demands, COUNT_OF(demands),
                  tiling->flow.axis < 0 && fit == 1 ? w->lone_tile_sharpness : w->tile_sharpness);
  estimate->seconds *= surcharge(group, tiling, turn.registers) * (1 + w->few_warps / warps);
  /* Whatever the fit says, nothing outruns the hardware. */
  estimate->seconds = fmax(estimate->seconds, w->roof * fmax(memory_seconds(group, estimate->bytes),
                                                             arithmetic_seconds(group, estimate->flops)) +
                                                  w->above_roof * estimate->seconds);
  if (group->shape.team)
    estimate->seconds += ceil(per_unit / fit) * (tiling->flow.axis < 0 ? group->count : turns) *
                         team_barrier_seconds(group, (int)together, THROUGH_SHARED_MEMORY);
  if (!group->shape.resident) estimate->seconds += machine->launch_seconds;
  else if (groups > 1) estimate->seconds += w->grid_barrier_seconds;
}

const char *tile_lacks_room(const struct group *group, const struct gpu_tiling *tiling) {
  if (tiling->shared_elements * group_element_size(group) > group->machine->group_bytes)
    return "it needs more shared memory than a workgroup has";
  int budget = gpu_register_budget(group->machine, tiling->group_threads, group->shape.occupancy);
  return tile_registers(group, tiling) > gpu_weights(group)->tolerated_registers * budget
             ? "it needs far more registers than a thread has"
             : NULL;
}

struct estimate gpu_estimate_tile(struct arena *arena, const struct group *group) {
  const struct machine *machine = group->machine;
  if (group->shape.resident && group->shape.direct) return refusal("a resident tile cannot be direct");
  struct gpu_tiling tiling = gpu_tiling_new(arena, group);
  if (tiling.refusal) return refusal(tiling.refusal);
  struct estimate estimate = {.registers = tile_registers(group, &tiling),
                              .local_bytes = tiling.shared_elements * group_element_size(group)};
  const char *cramped = tile_lacks_room(group, &tiling);
  if (cramped) return refusal(cramped);
  int budget = gpu_register_budget(machine, tiling.group_threads, group->shape.occupancy);
  int fit =
      gpu_groups_that_fit(machine, tiling.group_threads, LESSER(estimate.registers, budget), estimate.local_bytes);
  if (fit < group->shape.occupancy) return refusal("so many workgroups do not fit on a multiprocessor");
  int64_t groups = cover_workgroups(tile_cover(&tiling), &group->box);
  if (groups > INT32_MAX) return refusal("it needs too many workgroups");
  if (group->shape.resident && team_unavailable(machine, false)) return refusal(team_unavailable(machine, false));
  if (group->shape.resident && (!group_can_repeat(group) || gpu_most_repeats(group) < 2))
    return refusal("only a whole step with no reduction can be resident");
  if (group->shape.resident && groups > (int64_t)machine->units * group->shape.occupancy)
    return refusal("the tiles do not all fit on the chip at once");
  estimate_time(&estimate, group, &tiling, group->shape.team && !group->shape.cluster ? group->shape.occupancy : fit);
  return estimate;
}
