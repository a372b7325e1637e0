#include "scheduler/tiling/cpu_tiling.h"

/* A shared tile holds each value whole, in a place that later values use again. */
static void place_whole_values(struct arena *arena, struct cpu_tiling *tiling, const struct group *group) {
  const struct box *reach = &group->reach;
  int axis = tiling->flow.axis;
  struct ring whole = {.slots = axis < 0 ? 1 : group->shape.length + (int)box_size(reach, axis) - 1, .rows = 1};
  if (axis == 2) {
    whole.rows = group->shape.cells[1] + box_size(reach, 1) - 1;
    whole.rows_before = -reach->lo[1];
  }
  int64_t bytes = whole.slots * whole.rows * tiling->pitch * (group->tallies ? 8 : group_element_size(group));
  int_list free_from = {0};
  for (int v = 0; v < group->values.count; v++) {
    whole.offset = TEAM_PROGRESS_BYTES +
                   bytes * claim_place(arena, &free_from, group->values.at[v].pass, group->values.at[v].last_use + 1);
    tiling->rings[v] = whole;
  }
  tiling->bytes = TEAM_PROGRESS_BYTES + bytes * free_from.count;
}

/* An input that only its own point reads gains nothing from a copy, and its loads then overlap the arithmetic. */
static bool is_read_in_place(const struct group *group, int v) {
  const struct domain *domain = &group->graph->domain;
  const struct group_value *value = &group->values.at[v];
  if (value->pass >= 0 || group->machine->tight_arrays || group->graph->host.rates) return false;
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++)
    if (tap->value == v && !box_holds((struct box){{0}, {0}}, tap->reach)) return false;
  return !domain->periodic[0] || box_size(&value->need, 0) == 1; /* such reads do not wrap along x */
}

struct cpu_tiling cpu_tiling_new(struct arena *arena, const struct group *group) {
  int dimensions = group->graph->domain.dimensions;

  bool stages_inputs = group->strategy != &cpu_sweep_strategy;
  struct box reach = stages_inputs ? group->reach : (struct box){{0}, {0}};
  struct cpu_tiling tiling = {.flow = flow_new(arena, group, dimensions > 1 ? dimensions - 1 : -1, 1, false),
                              .rings = NEW(arena, struct ring, group->values.count)};
  /* Loops run over whole vectors, so they overshoot by up to one. An odd number of steps spreads rows over cache sets.
   */
  tiling.margin = round_up(-reach.lo[0], CPU_TILE_STEP) + CPU_TILE_STEP;
  tiling.pitch = (ceil_divide(tiling.margin + group->shape.cells[0] + reach.hi[0], CPU_TILE_STEP) + 1) | 1;
  tiling.pitch *= CPU_TILE_STEP;
  if (group->shape.team) place_whole_values(arena, &tiling, group);
  for (int v = stages_inputs ? 0 : group->inputs; v < group->values.count && !group->shape.team; v++) {
    const struct group_value *value = &group->values.at[v];
    if (is_read_in_place(group, v)) continue;
    const struct box *need = value->pass < 0 ? &value->need : &group->need[value->pass];
    struct ring ring = {.slots = tiling.flow.values[v].depth + 1, .rows = 1, .offset = tiling.bytes};
    if (dimensions == 3 && value->read) {
      ring.rows = group->shape.cells[1] + box_size(need, 1) - 1;
      ring.rows_before = -need->lo[1];
    }
    tiling.rings[v] = ring;
    tiling.bytes += ring.slots * ring.rows * tiling.pitch * (value->tally >= 0 ? 8 : group_element_size(group));
  }
  int calls = 0;
  for (int p = 0; p < group->count; p++) calls = GREATER(calls, group->passes[p].calls);
  tiling.call_rows = tiling.bytes;
  tiling.bytes += calls * tiling.pitch * (int64_t)sizeof(double);
  return tiling;
}

/* In vectors, a sweep's reads stray into the next row or the slack beyond the last, and do not wrap. */
static bool may_stray(const struct group *group) {
  return !group->graph->domain.periodic[0] && !group->machine->tight_arrays &&
         GREATER(-group->reach.lo[0], group->reach.hi[0]) <= CPU_TILE_STEP;
}

/* A mirror along x would need its lanes reversed, and
 * a vector in place of one point, or with many ghosts in every lane, saves nothing. */
bool has_vector_edges(const struct group *group, int p) {
  const struct pass *pass = &group->passes[p];
  if (group->graph->mesh || pass->loop || pass->calls) return false;
  if (pass->interior.lo[0] < 2 || pass->guarded.code.count > 6 * pass->plain.code.count) return false;
  if (group->strategy == &cpu_sweep_strategy && !may_stray(group)) return false;
  for (const struct instruction *read = pass->guarded.code.at; read < pass->guarded.code.at + pass->guarded.code.count;
       read++)
    if (read->op == OP_FIELD && read->view.scale[0] != 1) return false;
  return true;
}

void move_tile_width(struct shape *shape, int *numbers, bool up) {
  move_by_factor(shape, numbers, up);
  numbers[0] = (int)round_up(numbers[0], CPU_TILE_STEP);
}

/* Only in three dimensions is a tile more than one row high. */
void move_tile_height(struct shape *shape, int *numbers, bool up) {
  if (numbers[1] > 1) move_by_factor(shape, numbers + 1, up);
}
