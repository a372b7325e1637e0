/* The GPU's fused kernel, for every way of exchanging cells. A thread's patch starts at x, y; `front` is where the
 * march has got to. Whatever lies in the halo or beyond a wall is computed anyway, and never kept. */
#include "codelets/emit.h"

struct tile_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  const struct shape *shape;
  const struct gpu_tiling *tiling;
  const struct flow *flow;
  bool barriers;
};

static bool is_in_plane(const struct tile_emitter *tile, int axis) {
  return axis != tile->flow->axis && axis <= slowest_axis(tile->emitter->domain);
}

/* Where a cell lies along an axis, `lag` turns behind the front. */
static const char *cell_position(const struct tile_emitter *tile, int cell, int lag, int axis) {
  if (axis == tile->flow->axis)
    return plus(tile->arena, "front", (axis ? 0 : (int64_t)cell * tile->tiling->threads) - lag * tile->flow->unit);
  if (!is_in_plane(tile, axis)) return "0";
  return plus(tile->arena, axis ? "y" : "x", axis ? cell / tile->shape->cells[0] : cell % tile->shape->cells[0]);
}

static const char *memory_offset(const struct tile_emitter *tile, int cell, int lag, const char *kind) {
  int axis = tile->flow->axis;
  const char *column = format(tile->arena, "column%d", cell);
  if (axis < 0) return column;
  const char *row = format(tile->arena, "%s_%c(%s)", kind, 'X' + axis, cell_position(tile, cell, lag, axis));
  return axis ? format(tile->arena, "%s + %s", row, column) : row;
}

/* Declares where each vector of the patch lies in a row or plane, and whether it belongs to the tile's core. */
static void emit_columns(const struct tile_emitter *tile) {
  int vector = tile->tiling->vector, slowest = slowest_axis(tile->emitter->domain);
  for (int cell = 0; cell < tile->tiling->cells && tile->flow->axis != 0; cell += vector) {
    struct text offset = text_new(tile->arena), kept = text_new(tile->arena);
    for (int axis = 0; is_in_plane(tile, axis); axis++) {
      const char *at = cell_position(tile, cell, 0, axis),
                 *end = axis == slowest ? "last" : format(tile->arena, "%" PRId64, tile->group->box.hi[axis]);
      text_print(&offset, axis ? " + AT_Y(%s)" : "(AT_X(%s) & -%d)", at, vector);
      text_print(&kept, "%s%s >= %c0 && %s <= st_least(%c0 + %" PRId64 ", %s)", axis ? " && " : "", at,
                 axis_letter(axis), at, axis_letter(axis), tile->tiling->core[axis] - 1, end);
    }
    text_line(tile->text, "const idx column%d = %s;", cell, offset.chars);
    text_line(tile->text, "const int kept%d = %s;", cell, kept.chars);
  }
}

static void emit_load(const struct tile_emitter *tile, int value, const char *target, int lag) {
  int vector = tile->tiling->vector;
  for (int cell = 0; cell < tile->tiling->cells; cell += vector) {
    const char *element = format(tile->arena, "a%d[%s]", value, memory_offset(tile, cell, lag, "AT"));
    if (vector == 1) text_line(tile->text, "%s[%d] = %s;", target, cell, element);
    else text_line(tile->text, "ST_LOAD(%d, &%s[%d], &%s);", vector, target, cell, element);
  }
}

/* The test that a cell's result is kept. */
static const char *is_kept(const struct tile_emitter *tile, int cell, int lag) {
  int axis = tile->flow->axis;
  const char *in_plane = format(tile->arena, "kept%d", cell - cell % tile->tiling->vector);
  if (axis < 0) return in_plane;
  const char *at = cell_position(tile, cell, lag, axis);
  return format(tile->arena, "%s%s%s >= %c0 && %s <= end", axis ? in_plane : "", axis ? " && " : "", at,
                axis_letter(axis), at);
}

static void emit_store(const struct tile_emitter *tile, int value, int lag) {
  int vector = tile->tiling->vector;
  for (int cell = 0; cell < tile->tiling->cells; cell += vector) {
    const char *element =
        format(tile->arena, "a%d[%s]", tile->group->values.at[value].array, memory_offset(tile, cell, lag, "IN"));
    if (vector == 1) text_line(tile->text, "if (%s) %s = v%d[0][%d];", is_kept(tile, cell, lag), element, value, cell);
    else
      text_line(tile->text, "if (%s) ST_STORE(%d, &%s, &v%d[0][%d]);", is_kept(tile, cell, lag), vector, element, value,
                cell);
  }
}

static void emit_cell(const struct tile_emitter *tile, struct patch *patch, int p, bool guarded) {
  struct text *text = tile->emitter->text;
  struct site site = {tile->emitter, {0}, p, guarded, read_in_tile, patch};
  int lag = tile->flow->lag[p];
  for (int axis = 0; axis < AXES; axis++) site.position[axis] = cell_position(tile, patch->cell, lag, axis);
  text_line(text, "{");
  const char **products = emit_body(&site);
  for (int i = 0; i < tile->group->passes[p].products.count; i++) {
    int v = tile->group->first_product[p] + i;
    if (tile->group->values.at[v].tally >= 0)
      emit_gpu_term(&site, &tile->group->values.at[v], products[i], is_kept(tile, patch->cell, lag));
    else text_line(text, "v%d[0][%d] = %s;", v, patch->cell, products[i]);
  }
  text_line(text, "}");
}

/* Publishes values `from` to `to`. A tile that stands still then waits for them. */
static void emit_publications(const struct tile_emitter *tile, int from, int to) {
  bool any = false;
  for (int v = from; v < to; v++) {
    emit_publication(&(struct patch){.emitter = tile->emitter, .tiling = tile->tiling}, v);
    any |= tile->tiling->shared[v].cells != 0;
  }
  if (any && tile->flow->axis < 0) text_line(tile->text, "st_barrier();");
}

static void emit_pass(const struct tile_emitter *tile, int p, bool guarded) {
  emit_pass_comment(tile->emitter, p);
  text_line(tile->text, "{");
  struct text cells = text_new(tile->arena);
  struct patch patch = {tile->emitter, tile->tiling, 0, tile->text, {.arena = tile->arena}};
  cells.depth = tile->text->depth;
  tile->emitter->text = &cells;
  for (; patch.cell < tile->tiling->cells; patch.cell++) emit_cell(tile, &patch, p, guarded);
  tile->emitter->text = tile->text;
  text_append(tile->text, cells.chars, cells.length);
  text_line(tile->text, "}");
  int first = tile->group->first_product[p], end = first + tile->group->passes[p].products.count;
  for (int v = first; v < end; v++)
    if (tile->group->values.at[v].array >= 0) emit_store(tile, v, tile->flow->lag[p]);
  emit_publications(tile, first, end);
}

static void emit_passes(const struct tile_emitter *tile, bool guarded) {
  emit_publications(tile, 0, tile->group->inputs);
  for (int p = 0; p < tile->group->count; p++) emit_pass(tile, p, guarded);
}

static void open_phases(const struct tile_emitter *tile, int count, const char *first_turn) {
  int axis = tile->flow->axis;
  text_line(tile->text, "ST_UNROLL for (int phase = 0; phase < %d; phase++) {", count);
  text_line(tile->text, "const int turn = %s + phase;", first_turn);
  if (axis) text_line(tile->text, "const idx front = start + turn;");
  else text_line(tile->text, "const idx front = start + (idx)turn * %" PRId64 " + thread;", tile->flow->unit);
}

static void emit_turns(const struct tile_emitter *tile, bool guarded) {
  int cells = tile->tiling->cells, prefetch = tile->shape->prefetch;
  open_phases(tile, tile->shape->unroll, "base");
  for (int v = 0; v < tile->group->inputs; v++) {
    const char *ahead = format(tile->arena, "ahead%d[phase %% %d]", v, prefetch);
    text_line(tile->text, "ST_COPY(%d, v%d[0], %s);", cells, v, ahead);
    emit_load(tile, v, ahead, tile->flow->values[v].lag - prefetch);
  }
  emit_passes(tile, guarded);
  for (int v = 0; v < tile->group->values.count; v++)
    if (tile->flow->values[v].depth)
      text_line(tile->text, "ST_UNROLL for (int age = %d; age > 0; age--) ST_COPY(%d, v%d[age], v%d[age - 1]);",
                tile->flow->values[v].depth, cells, v, v);
  if (tile->barriers) text_line(tile->text, "st_barrier();");
  text_line(tile->text, "}");
}

/* The test that the whole tile feels no wall in the coming turns. */
static const char *is_clear(const struct tile_emitter *tile) {
  const char *clear = "";
  for (int axis = 0; axis <= slowest_axis(tile->emitter->domain); axis++) {
    const char *corner = format(tile->arena, "%c0", axis_letter(axis));
    int64_t before = tile->tiling->halo[axis], after = tile->tiling->span[axis] - before - 1;
    if (axis == tile->flow->axis) {
      corner = axis ? "start + base" : format(tile->arena, "start + (idx)base * %" PRId64, tile->flow->unit);
      before = tile->flow->after * tile->flow->unit;
      after = tile->shape->unroll * tile->flow->unit - 1;
    }
    clear = and_within(tile->arena, clear, plus(tile->arena, corner, -before), plus(tile->arena, corner, after),
                       &tile->group->interior, axis);
  }
  return clear;
}

static void emit_both_forms(const struct tile_emitter *tile, void (*emit)(const struct tile_emitter *, bool guarded)) {
  const char *clear = is_clear(tile);
  if (!*clear || box_is_empty(&tile->group->interior)) {
    emit(tile, *clear);
    return;
  }
  text_line(tile->text, "if (%s) {", clear);
  emit(tile, false);
  text_line(tile->text, "} else {");
  emit(tile, true);
  text_line(tile->text, "}");
}

static void emit_march(const struct tile_emitter *tile) {
  const struct flow *flow = tile->flow;
  char letter = axis_letter(flow->axis);
  text_line(tile->text, "const idx start = %c0 - %" PRId64 ", end = st_least(%c0 + %" PRId64 ", last);", letter,
            flow->before * flow->unit, letter, tile->tiling->core[flow->axis] - 1);
  text_line(tile->text, "const int turns = (int)((end - %c0) / %" PRId64 ") + %d;", letter, flow->unit,
            1 + flow->before + flow->after);
  for (int v = 0; v < tile->group->inputs; v++)
    text_line(tile->text, "real ahead%d[%d][%d];", v, tile->shape->prefetch, tile->tiling->cells);
  open_phases(tile, tile->shape->prefetch, "0");
  for (int v = 0; v < tile->group->inputs; v++)
    emit_load(tile, v, format(tile->arena, "ahead%d[phase]", v), flow->values[v].lag);
  text_line(tile->text, "}");
  text_line(tile->text, "for (int base = 0; base < turns; base += %d) {", tile->shape->unroll);
  emit_both_forms(tile, emit_turns);
  text_line(tile->text, "}");
}

static void emit_step(const struct tile_emitter *tile) {
  for (int v = 0; v < tile->group->values.count; v++)
    if (tile->group->values.at[v].tally < 0)
      text_line(tile->text, "real v%d[%d][%d] = {{0}};", v, tile->flow->values[v].depth + 1, tile->tiling->cells);
  if (tile->flow->axis >= 0) {
    emit_march(tile);
    return;
  }
  for (int v = 0; v < tile->group->inputs; v++) emit_load(tile, v, format(tile->arena, "v%d[0]", v), 0);
  emit_both_forms(tile, emit_passes);
}

/* All workgroups of a resident kernel are on the chip at once, so they can wait for each other. */
static void emit_repeats(const struct tile_emitter *tile, const char *has_tile) {
  const struct group *group = tile->group;
  text_line(tile->text, "for (int repeat = 0; repeat < call.launch.repeats; repeat++) {");
  emit_uniforms(tile->emitter, "call.numbers[repeat]");
  text_line(tile->text, "if (%s) {", has_tile);
  emit_step(tile);
  text_line(tile->text, "}");
  for (int v = group->inputs; v < group->values.count; v++) {
    int output = group->values.at[v].array, input = output < 0 ? -1 : group_replaced_input(group, v);
    if (input >= 0)
      text_line(tile->text, "{ real *const old = a%d; a%d = a%d; a%d = old; }", input, input, output, output);
  }
  text_line(tile->text, "st_barrier();");
  text_line(tile->text, "if (call.launch.groups > 1) {");
  text_line(tile->text, "if (ST_THREAD == 0) st_arrive_and_wait(tallies, (repeat + 1ULL) * call.launch.groups);");
  text_line(tile->text, "st_barrier();");
  text_line(tile->text, "}");
  text_line(tile->text, "}");
}

void emit_gpu_tile(struct emitter *emitter) {
  const struct group *group = emitter->group;
  const struct gpu_tiling *tiling = &emitter->kernel->tiling;
  struct tile_emitter tile = {emitter,       emitter->arena, emitter->text, group,
                              &group->shape, tiling,         &tiling->flow, tiling->shared_elements > 0};
  int tiles_per_group = tiling->group_threads / tiling->threads;
  emit_gpu_opening(emitter);
  if (tile.barriers) text_line(tile.text, "ST_SHARED(shared);");
  if (tiles_per_group == 1) text_line(tile.text, "const int thread = ST_THREAD, tile = ST_GROUP;");
  else
    text_line(tile.text, "const int thread = ST_THREAD %% ST_WARP, tile = ST_GROUP * %d + st_warp_number();",
              tiles_per_group);
  emit_tile_corner(emitter);
  for (int axis = 0; axis < 2; axis++)
    if (is_in_plane(&tile, axis))
      text_line(tile.text, "const idx %c = %c0 - %" PRId64 " + thread %c %d * %d;", axis_letter(axis),
                axis_letter(axis), tiling->halo[axis], axis ? '/' : '%', group->shape.threads[0],
                group->shape.cells[axis]);
  emit_columns(&tile);
  const char *has_tile =
      tiles_per_group == 1 ? "1" : format(tile.arena, "%c0 <= last", axis_letter(slowest_axis(emitter->domain)));
  if (group->shape.resident) {
    emit_repeats(&tile, has_tile);
  } else {
    if (tiles_per_group > 1) text_line(tile.text, "if (!(%s)) return;", has_tile);
    emit_uniforms(emitter, "call.numbers[0]");
    emit_step(&tile);
  }
  emit_gpu_closing(emitter);
}
