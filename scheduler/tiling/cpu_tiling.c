#include "scheduler/tiling/cpu_tiling.h"

/* An input that only its own point reads gains nothing from a copy, and its loads then overlap the arithmetic. */
static bool is_read_in_place(const struct group *group, int v) {
  const struct grid *grid = group->grid;
  const struct group_value *value = &group->values.at[v];
  if (value->pass >= 0 || group->machine->tight_arrays || group->graph->host.rates) return false;
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++)
    if (tap->value == v && !box_holds((struct box){{0}, {0}}, tap->reach)) return false;
  return !grid->periodic[0] || box_size(&value->need, 0) == 1; /* such reads do not wrap along x */
}

static void place_rings(struct cpu_tiling *tiling, const struct group *group) {
  for (int v = cpu_form(group)->in_place ? group->inputs : 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    if (is_read_in_place(group, v)) continue;
    const struct box *need = value->pass < 0 ? &value->need : &group->need[value->pass];
    struct ring ring = {.slots = tiling->flow.values[v].depth + 1, .rows = 1, .offset = tiling->bytes};
    if (group->grid->dimensions == 3 && value->read) {
      ring.rows = group->shape.cells[1] + box_size(need, 1) - 1;
      ring.rows_before = -need->lo[1];
    }
    tiling->rings[v] = ring;
    tiling->bytes += ring_length(tiling, &ring) * (value->tally >= 0 ? 8 : group_element_size(group));
  }
}

/* Rows lie close, since the hardware prefetches from one into the next, and would fetch any gap. So what a loop writes
 * beyond a row's ends may overlap what it writes beyond the next one's. An odd number of cache lines spreads rows over
 * the sets. */
static int64_t tight_pitch(const struct group *group, struct box reach) {
  int64_t excess = 0, line = CACHE_LINE / group_element_size(group);
  for (const struct box *need = group->need; need < group->need + group->count; need++) {
    excess = GREATER(excess, round_up(-need->lo[0], CPU_TILE_STEP) + reach.lo[0]);
    excess = GREATER(excess, round_up(need->hi[0], CPU_TILE_STEP) - reach.hi[0]);
  }
  return (ceil_divide(group->shape.cells[0] + box_size(&reach, 0) - 1 + excess, line) | 1) * line;
}

struct cpu_tiling cpu_tiling_new(struct arena *arena, const struct group *group) {
  int dimensions = group->grid->dimensions;
  struct box reach = cpu_form(group)->in_place ? (struct box){{0}, {0}} : group->reach;
  struct cpu_tiling tiling = {.flow = flow_new(arena, group, dimensions > 1 ? dimensions - 1 : -1, 1, false),
                              .rings = NEW(arena, struct ring, group->values.count)};
  /* Loops run over whole vectors, so they overshoot by up to one. */
  tiling.margin = round_up(-reach.lo[0], CPU_TILE_STEP) + CPU_TILE_STEP;
  tiling.lone_row = (ceil_divide(tiling.margin + group->shape.cells[0] + reach.hi[0], CPU_TILE_STEP) + 1) | 1;
  tiling.lone_row *= CPU_TILE_STEP;
  tiling.pitch = tight_pitch(group, reach);
  if (cpu_form(group)->place_values) cpu_form(group)->place_values(arena, &tiling, group);
  else place_rings(&tiling, group);
  int calls = 0;
  for (int p = 0; p < group->count; p++) calls = GREATER(calls, group->passes[p].calls);
  tiling.call_rows = tiling.bytes;
  tiling.bytes += calls * tiling.lone_row * (int64_t)sizeof(double);
  return tiling;
}

void add_strips(struct arena *arena, const struct group *group, shape_list *shapes) {
  int dimensions = group->grid->dimensions;
  int64_t width = box_size(&group->box, 0),
          widest = dimensions > 1 ? 4096 : GREATER(4096, 64 * box_size(&group->reach, 0));
  for (int64_t most = 128; most <= LESSER(widest, WIDEST_CPU_TILE); most *= 2) {
    int even_width = (int)round_up(ceil_divide(width, ceil_divide(width, most)), CPU_TILE_STEP);
    for (int rows = dimensions == 3 ? 4 : 1; rows <= (dimensions == 3 ? 256 : 1); rows *= 2) {
      APPEND(arena, *shapes, (struct shape){.cells = {even_width, rows, 1}});
      if (rows >= box_size(&group->box, 1)) break;
    }
    if (most >= width) break;
  }
}

struct launch_needs cpu_launch(struct arena *arena, const struct group *group) {
  return plain_launch(group, cpu_tiling_new(arena, group).bytes);
}

const char *strip_phrase(struct arena *arena, const struct group *group) {
  int dimensions = group->grid->dimensions;
  int64_t sizes[] = {group->shape.cells[0], group->shape.cells[1]};
  return format(arena, "%s of %s", dimensions > 1 ? "strips" : "tiles",
                extents_phrase(arena, sizes, 1 + (dimensions == 3)));
}

/* In vectors, a sweep's reads stray into the next row or the slack beyond the last, and do not wrap. */
static bool may_stray(const struct group *group) {
  return !group->grid->periodic[0] && !group->machine->tight_arrays &&
         GREATER(-group->reach.lo[0], group->reach.hi[0]) <= CPU_TILE_STEP;
}

/* Vectors compute every ghost in every lane. That does not pay where only one point is beside the wall, or where ghosts
 * are many; and a mirror along x would need its lanes reversed. */
bool has_vector_edges(const struct group *group, int p) {
  const struct pass *pass = &group->passes[p];
  if (group->grid->mesh || pass->loop || pass->calls) return false;
  if (pass->interior.lo[0] < 2 || pass->guarded.code.count > 6 * pass->plain.code.count) return false;
  if (cpu_form(group)->in_place && !may_stray(group)) return false;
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
