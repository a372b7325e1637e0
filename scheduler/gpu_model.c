/* The cost of a GPU tile. Rates are those of NVIDIA's recent multiprocessors; the rest was fitted to timings. */
#include "scheduler/gpu_tiling.h"

#include <math.h>

enum {
  BASE_REGISTERS = 22,
  ISSUE_RATE = 128,
  WORD_RATE = 32,
  MEMORY_LATENCY = 700,
  CACHE_LATENCY = 300,
  BARRIER_LATENCY = 60
};
static const double GRID_BARRIER_SECONDS = 1.3e-6;

int gpu_groups_that_fit(const struct machine *machine, int threads, int registers, int64_t shared_bytes) {
  int warps = (int)ceil_divide(threads, machine->warp);
  int warps_by_registers = 4 * (machine->registers / 4 / (int)(round_up(registers, 8) * machine->warp));
  int groups = LESSER(LESSER(warps_by_registers, machine->threads / machine->warp) / warps, 32);
  return (int)LESSER(groups, (machine->local_bytes + 1024) / (shared_bytes + 1024));
}

int gpu_register_budget(const struct machine *machine, int threads, int groups) {
  int warps = (int)round_up(ceil_divide(threads, machine->warp) * groups, 4);
  return LESSER(machine->registers / (warps * machine->warp) / 8 * 8, MOST_REGISTERS);
}

/* What one thread does in one turn. */
struct turn {
  double flops, exchanges, transfers, moves;
  int registers;
};

/* The distinct cells of other threads that a pass reads, for taps `first` to `end`. */
static int foreign_reads(const struct group *group, const struct gpu_tiling *tiling, int first, int end) {
  const struct shape *shape = &group->shape;
  int reads = 0, axis = tiling->flow.axis;
  for (int t = first; t < end; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    if (!tap->plain) continue;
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

static bool has_walls(const struct group *group) {
  for (int axis = 0; axis < AXES; axis++)
    if (group->interior.lo[axis] > -UNBOUNDED) return true;
  return false;
}

/* The patches that are in registers at once: the queues, and what passes hand on within a turn. */
static int live_patches(const struct group *group, const struct gpu_tiling *tiling) {
  int queued = group->shape.inbox ? 0 : group->inputs * group->shape.prefetch, passing = 0;
  for (int v = 0; v < group->values.count; v++) queued += tiling->flow.values[v].depth;
  for (int p = 0; p < group->count; p++) {
    int live = tiling->flow.axis < 0 ? 1 : group->passes[p].products.count;
    for (int v = 0; v < group->first_product[p] && tiling->flow.axis < 0; v++)
      live += group->values.at[v].read && group->stages->last_reader[group->values.at[v].node] >= group->first + p;
    passing = GREATER(passing, live);
  }
  return queued + passing;
}

static int estimate_registers(const struct group *group, const struct gpu_tiling *tiling) {
  int live = 0;
  for (int p = 0; p < group->count; p++)
    live = GREATER(live, group->passes[p].live + LESSER(group->passes[p].taps.count / 4, 8));
  int values = live_patches(group, tiling) * tiling->cells + live;
  return BASE_REGISTERS + 10 * group->tallies + 16 * has_walls(group) + 2 * tiling->cells / tiling->vector +
         values * group_element_size(group) / 4;
}

static struct turn count_turn(const struct group *group, const struct gpu_tiling *tiling) {
  struct turn turn = {.flops = group->cost * tiling->cells,
                      .transfers = (double)group->arrays * tiling->cells,
                      .registers = estimate_registers(group, tiling)};
  turn.exchanges = 1.5 * group->shape.inbox * group->inputs * tiling->cells;
  for (int first = 0, end = 0; first < group->taps.count; first = end) {
    while (end < group->taps.count && group->taps.at[end].pass == group->taps.at[first].pass) end++;
    turn.exchanges += foreign_reads(group, tiling, first, end);
  }
  for (int v = 0; v < group->values.count; v++) {
    int depth = tiling->flow.values[v].depth;
    turn.exchanges += __builtin_popcount(tiling->shared[v].cells);
    if (depth)
      turn.moves += (double)tiling->cells * depth / group->shape.unroll * (depth < group->shape.unroll ? 0.5 : 1);
  }
  return turn;
}

static double turns_per_tile(const struct group *group, const struct gpu_tiling *tiling) {
  if (tiling->flow.axis < 0) return 1;
  int64_t length =
      LESSER(group->shape.length, ceil_divide(box_size(&group->box, tiling->flow.axis), tiling->flow.unit));
  return (double)round_up(length + tiling->flow.before + tiling->flow.after, group->shape.unroll);
}

/* The share of tiles that run the guarded code throughout. */
static double edge_share(const struct group *group, const struct gpu_tiling *tiling) {
  double inside = 1;
  for (int axis = 0; axis < AXES; axis++)
    if (axis != tiling->flow.axis && group->interior.lo[axis] > -UNBOUNDED)
      inside *= fmax(1 - 2.0 / (double)gpu_tile_count(tiling, &group->box, axis), 0);
  return 1 - inside;
}

/* Cycles from the start of a turn to its end, for a warp that has its multiprocessor to itself. */
static double turn_latency(const struct group *group, const struct gpu_tiling *tiling, const struct turn *turn,
                           bool cached) {
  double words = group_element_size(group) / 4.0, waiting = cached ? CACHE_LATENCY : MEMORY_LATENCY;
  double work = (turn->flops * words + 2 * turn->exchanges) * (1 + 1.5 / tiling->cells) + turn->moves * words + 30;
  if (tiling->flow.axis < 0) return waiting + work + group->count * (BARRIER_LATENCY + 40.0);
  return fmax(work + (group->strategy->exchange == EXCHANGE_SHUFFLE ? 0 : BARRIER_LATENCY),
              waiting / group->shape.prefetch);
}

static void estimate_time(struct estimate *estimate, const struct group *group, const struct machine *machine,
                          const struct gpu_tiling *tiling, int fit) {
  struct turn turn = count_turn(group, tiling);
  double words = group_element_size(group) / 4.0, points = (double)box_volume(&group->box);
  double groups = (double)gpu_workgroups(group, tiling, &group->box), turns = turns_per_tile(group, tiling),
         per_unit = ceil(groups / machine->units);
  double thread_turns = groups * tiling->group_threads * turns,
         busiest = per_unit * tiling->group_threads * turns / machine->clock;
  double spilled =
      2 * fmax(turn.registers - gpu_register_budget(machine, tiling->group_threads, group->shape.occupancy) - 8, 0);
  double guarded = 1 + 0.4 * edge_share(group, tiling);
  estimate->redundancy = thread_turns * tiling->cells / points;
  estimate->flops = thread_turns * turn.flops;
  /* Neighbouring tiles run at about the same time, so the cache serves part of their halos. */
  estimate->bytes = points * 4 * words * (group->arrays + group->inputs * 0.4 * (estimate->redundancy - 1));
  double issued = turn.flops + turn.exchanges * (group->strategy->exchange == EXCHANGE_PLANES ? 1 : 2) +
                  (turn.moves * words + 2 * turn.transfers) + 20 + spilled;
  bool cached = memory_seconds(group, machine, machine->bandwidth) < 1;
  struct demand demands[] = {
      {"memory", memory_seconds(group, machine, estimate->bytes)},
      {"arithmetic",
       guarded * busiest *
           fmax(turn.flops / (words == 2 ? machine->double_rate : machine->single_rate), issued / ISSUE_RATE)},
      {"shared memory and shuffles", busiest * ((turn.exchanges + 1.5 * turn.transfers) * words + spilled) / WORD_RATE},
      {"latency",
       guarded * ceil(per_unit / fit) * turns * turn_latency(group, tiling, &turn, cached) / machine->clock}};
  overlap_demands(estimate, demands, COUNT_OF(demands), tiling->flow.axis < 0 && fit == 1 ? 1.5 : 3);
  if (!group->shape.resident) estimate->seconds += machine->launch_seconds;
  else if (groups > 1) estimate->seconds += GRID_BARRIER_SECONDS;
}

struct estimate gpu_estimate_tile(struct arena *arena, const struct group *group, const struct machine *machine) {
  struct gpu_tiling tiling = gpu_tiling_new(arena, group);
  if (tiling.refusal) return refusal(tiling.refusal);
  struct estimate estimate = {.registers = estimate_registers(group, &tiling),
                              .local_bytes = tiling.shared_elements * group_element_size(group)};
  if (estimate.local_bytes > machine->local_bytes) return refusal("it needs more shared memory than a workgroup has");
  int budget = gpu_register_budget(machine, tiling.group_threads, group->shape.occupancy);
  if (estimate.registers > 2 * budget) return refusal("it needs far more registers than a thread has");
  int fit =
      gpu_groups_that_fit(machine, tiling.group_threads, LESSER(estimate.registers, budget), estimate.local_bytes);
  if (fit < group->shape.occupancy) return refusal("so many workgroups do not fit on a multiprocessor");
  int64_t groups = gpu_workgroups(group, &tiling, &group->box);
  if (groups > INT32_MAX) return refusal("it needs too many workgroups");
  if (group->shape.resident && (!group_can_repeat(group) || gpu_most_repeats(group) < 2))
    return refusal("only a whole step with no reduction can be resident");
  if (group->shape.resident && groups > (int64_t)machine->units * group->shape.occupancy)
    return refusal("the tiles do not all fit on the chip at once");
  estimate_time(&estimate, group, machine, &tiling, fit);
  return estimate;
}

static void add_with_residence(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  enum { LARGEST_RESIDENT_GRID = 1 << 22 };
  APPEND(arena, *shapes, shape);
  shape.resident = 1;
  if (box_volume(&group->box) <= LARGEST_RESIDENT_GRID && group_can_repeat(group)) APPEND(arena, *shapes, shape);
}

/* Lengths at which the tiles fill the chip a whole number of times. */
static void add_lengths(struct arena *arena, const struct group *group, const struct machine *machine,
                        const struct gpu_tiling *tiling, shape_list *shapes) {
  static const int waves[] = {1, 2, 4, 8};
  int axis = tiling->flow.axis;
  struct shape shape = group->shape;
  int64_t across = 1, turns = ceil_divide(box_size(&group->box, axis), tiling->flow.unit), previous = 0;
  int64_t at_once = (int64_t)machine->units * shape.occupancy * (tiling->group_threads / tiling->threads);
  for (int other = 0; other < axis; other++) across *= gpu_tile_count(tiling, &group->box, other);
  for (int i = 0; i < COUNT_OF(waves); i++) {
    int64_t length = LESSER(ceil_divide(turns, GREATER(waves[i] * at_once / across, 1)), 1 << 20);
    shape.length = (int)length;
    if (length != previous) add_with_residence(arena, group, shape, shapes);
    previous = length;
  }
}

static void add_shape(struct arena *arena, const struct group *group, const struct machine *machine, struct shape shape,
                      shape_list *shapes) {
  enum { LONGEST_UNROLLED_LOOP = 3200, MOST_UNROLLING = 8 };
  struct group trial = *group;
  shape.threads[2] = shape.cells[2] = shape.occupancy = 1;
  /* Unrolling turns the queues' moves into renaming, until the loop outgrows the instruction cache. */
  double turn_length = 2 * group->cost * shape.cells[0] * shape.cells[1];
  shape.unroll = shape.inbox ? 1 : shape.prefetch;
  while (shape.length && shape.unroll < MOST_UNROLLING && 2 * shape.unroll * turn_length < LONGEST_UNROLLED_LOOP)
    shape.unroll *= 2;
  trial.shape = shape;
  struct gpu_tiling tiling = gpu_tiling_new(arena, &trial);
  if (!tiling.refusal) {
    int fit =
        gpu_groups_that_fit(machine, tiling.group_threads, LESSER(estimate_registers(&trial, &tiling), MOST_REGISTERS),
                            tiling.shared_elements * group_element_size(group));
    trial.shape.occupancy = GREATER(fit, 1);
  }
  if (tiling.refusal) APPEND(arena, *shapes, shape); /* so that the reason is heard */
  else if (shape.length) add_lengths(arena, &trial, machine, &tiling, shapes);
  else add_with_residence(arena, group, trial.shape, shapes);
}

void gpu_add_shape(struct arena *arena, const struct group *group, const struct machine *machine, struct shape shape,
                   shape_list *shapes) {
  static const struct { int prefetch, inbox; } loads[] = {{1, 0}, {2, 0}, {4, 0}, {3, 1}, {7, 1}};
  if (!shape.length) add_shape(arena, group, machine, shape, shapes);
  for (int i = 0; i < COUNT_OF(loads) && shape.length; i++) {
    shape.prefetch = loads[i].prefetch;
    shape.inbox = loads[i].inbox;
    /* A whole plane is a lot to have under way, and a row is little. */
    if (shape.threads[1] > 1 ? shape.prefetch < 4 : shape.prefetch > 1) add_shape(arena, group, machine, shape, shapes);
  }
}
