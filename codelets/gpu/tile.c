#include "codelets/gpu/tile.h"

#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"
#include "codelets/gpu/frame.h"
#include "codelets/gpu/team.h"

/* Within the whole tile. */
static const char *thread_number(const struct tile_emitter *tile) {
  return tile->shape->team ? "team_thread" : "thread";
}

static bool is_in_plane(const struct tile_emitter *tile, int axis) {
  return axis != tile->flow->axis && axis <= slowest_axis(tile->emitter->grid);
}

/* Only a few turns are near a wall that lies across the march, so their loop is not unrolled. */
static bool is_unrolled(const struct tile_emitter *tile, int guards) {
  return tile->flow->axis >= 0 && !(guards >> tile->flow->axis & 1);
}

/* Where a cell lies along an axis, `lag` turns behind the front. */
static const char *cell_position(const struct tile_emitter *tile, int cell, int lag, int axis) {
  if (axis == tile->flow->axis)
    return plus(tile->arena, "front",
                (axis ? 0 : (int64_t)cell * tile->tiling->threads * tile->tiling->team) - lag * tile->flow->unit);
  if (!is_in_plane(tile, axis)) return "0";
  if (tile->style->position) return tile->style->position(tile, cell, axis);
  if (axis == 2) return "z0";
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
  int vector = tile->tiling->vector;
  for (int cell = 0; cell < tile->tiling->cells && tile->flow->axis != 0; cell += vector) {
    struct text offset = text_new(tile->arena), kept = text_new(tile->arena);
    for (int axis = 0; is_in_plane(tile, axis); axis++) {
      const char *at = cell_position(tile, cell, 0, axis), *end = launch_end(tile->emitter, axis);
      text_print(&offset, axis ? " + AT_Y(%s)" : "(AT_X(%s) & -%d)", at, vector);
      text_print(&kept, "%s%s >= %c0 && %s <= st_least(%c0 + %" PRId64 ", %s)", axis ? " && " : "", at,
                 axis_letter(axis), at, axis_letter(axis), tile->tiling->core[axis] - 1, end);
    }
    if (is_in_plane(tile, 2)) text_print(&offset, " + AT_Z(z0)");
    text_line(tile->text, "const idx column%d = %s;", cell, folded(tile->arena, "%s", offset.chars));
    text_line(tile->text, "const int kept%d = %s;", cell, kept.chars);
  }
}

static void emit_load(const struct tile_emitter *tile, int value, const char *target, int lag) {
  int vector = tile->tiling->vector;
  for (int cell = 0; cell < tile->tiling->cells; cell += vector) {
    const char *element =
        format(tile->arena, "%s[%s]", array_name(tile->emitter, value), memory_offset(tile, cell, lag, "AT"));
    text_line(tile->text, "ST_LOAD(%d, &%s[%d], ST_GLOBAL, &%s);", vector, target, cell, element);
  }
}

/* Where a vector of the row for turn `turn + ahead` waits. Each thread has places of its own, and so needs no barrier.
 */
static const char *staged_element(const struct tile_emitter *tile, int value, int cell, int ahead) {
  int slots = tile->shape->prefetch + 1, threads = tile->tiling->group_threads;
  int64_t slot_size = (int64_t)tile->tiling->cells * threads,
          start = tile->tiling->exchanged + (int64_t)value * slots * slot_size + (int64_t)cell * threads;
  const char *turn = tile->shape->unroll % slots == 0 ? "copy" : "(unsigned)turn";
  return format(tile->arena, "shared[%s]",
                folded(tile->arena, "%" PRId64 " + (%s + %d) %% %d * %" PRId64 " + ST_THREAD * %d", start, turn, ahead,
                       slots, slot_size, tile->tiling->vector));
}

static void emit_requests(const struct tile_emitter *tile, int ahead) {
  for (int v = 0; v < held_inputs(tile->group); v++)
    for (int cell = 0; cell < tile->tiling->cells; cell += tile->tiling->vector)
      text_line(tile->text, "st_request(%d, &%s, &%s[%s]);", tile->tiling->vector * group_element_size(tile->group),
                staged_element(tile, v, cell, ahead), array_name(tile->emitter, v),
                memory_offset(tile, cell, tile->flow->values[v].lag - ahead, "AT"));
  text_line(tile->text, "st_send_requests();");
}

/* Takes this turn's rows from shared memory, where they were staged, and asks for later ones. */
static void emit_staged_turn(const struct tile_emitter *tile) {
  text_line(tile->text, "st_await_requests(%d);", tile->shape->prefetch - 1);
  for (int v = 0; v < held_inputs(tile->group); v++)
    for (int cell = 0; cell < tile->tiling->cells; cell += tile->tiling->vector)
      text_line(tile->text, "ST_LOAD(%d, &%s[0][%d], ST_LOCAL, &%s);", tile->tiling->vector,
                value_name(tile->emitter, v, "patch"), cell, staged_element(tile, v, cell, 0));
  emit_requests(tile, tile->shape->prefetch);
}

/* The same with the rows in registers, which change places unless the loop is unrolled. */
static void emit_register_turn(const struct tile_emitter *tile, bool unrolled) {
  int cells = tile->tiling->cells, prefetch = tile->shape->prefetch;
  for (int v = 0; v < held_inputs(tile->group); v++) {
    const char *oldest = unrolled
                             ? format(tile->arena, "%s[copy %% %d]", value_name(tile->emitter, v, "ahead"), prefetch)
                             : format(tile->arena, "%s[0]", value_name(tile->emitter, v, "ahead"));
    text_line(tile->text, "ST_COPY(%d, %s[0], %s);", cells, value_name(tile->emitter, v, "patch"), oldest);
    if (!unrolled)
      text_line(tile->text, "ST_UNROLL for (int row = 1; row < %d; row++) ST_COPY(%d, %s[row - 1], %s[row]);", prefetch,
                cells, value_name(tile->emitter, v, "ahead"), value_name(tile->emitter, v, "ahead"));
    emit_load(tile, v,
              unrolled ? oldest : format(tile->arena, "%s[%d]", value_name(tile->emitter, v, "ahead"), prefetch - 1),
              tile->flow->values[v].lag - prefetch);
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
    const char *element = format(tile->arena, "%s[%s]", array_name(tile->emitter, tile->group->values.at[value].array),
                                 memory_offset(tile, cell, lag, "IN"));
    text_line(tile->text, "if (%s) ST_STORE(%d, &%s, &%s[0][%d]);", is_kept(tile, cell, lag), vector, element,
              value_name(tile->emitter, value, "patch"), cell);
  }
}

static void emit_cell(const struct tile_emitter *tile, struct patch *patch, int p, int guards) {
  struct site site = {tile->emitter,
                      {0},
                      p,
                      guards,
                      read_in_tile,
                      patch,
                      tile->tiling->vector,
                      .residue = patch->cell % tile->tiling->vector};
  int lag = tile->flow->lag[p];
  site.is_far_from_points = tile->flow->axis < 0 ? !guards : is_unrolled(tile, guards);
  for (int axis = 0; axis < AXES; axis++) site.position[axis] = cell_position(tile, patch->cell, lag, axis);
  emit_cell_in_registers(&site, "patch", patch->cell, is_kept(tile, patch->cell, lag));
}

static struct patch first_patch(const struct tile_emitter *tile, int guards) {
  return (struct patch){tile->emitter,
                        tile->tiling,
                        &tile->style->exchange,
                        tile->context,
                        is_unrolled(tile, guards),
                        .shuffles = tile->text,
                        .shuffled.arena = tile->arena};
}

/* Publishes values `from` to `to`. A tile that stands still then waits for them. */
static void emit_publications(const struct tile_emitter *tile, int from, int to, int guards) {
  struct patch patch = first_patch(tile, guards);
  bool any = false;
  for (int v = from; v < to; v++) {
    emit_publication(&patch, v);
    any |= tile->tiling->shared[v].cells != 0;
  }
  if (any && tile->flow->axis < 0) emit_barrier(tile->emitter, THROUGH_SHARED_MEMORY);
}

static void emit_pass(const struct tile_emitter *tile, int p, int guards) {
  emit_pass_comment(tile->emitter, p);
  text_line(tile->text, "{");
  struct text cells = text_new(tile->arena);
  struct patch patch = first_patch(tile, guards);
  cells.depth = tile->text->depth;
  tile->emitter->text = &cells;
  for (; patch.cell < tile->tiling->cells; patch.cell++) emit_cell(tile, &patch, p, guards);
  tile->emitter->text = tile->text;
  text_append(tile->text, cells.chars, cells.length);
  text_line(tile->text, "}");
  int first = tile->group->first_product[p], end = first + tile->group->passes[p].products.count;
  for (int v = first; v < end; v++) {
    const struct group_value *value = &tile->group->values.at[v];
    if (value->array >= 0) emit_store(tile, v, tile->flow->lag[p]);
    if (value->tally >= 0)
      emit_gpu_terms(tile->emitter, value, format(tile->arena, "%s[0]", value_name(tile->emitter, v, "patch")),
                     tile->tiling->cells);
  }
  emit_publications(tile, first, end, guards);
}

static void emit_passes(const struct tile_emitter *tile, int guards) {
  emit_publications(tile, 0, tile->group->inputs, guards);
  for (int p = 0; p < tile->group->count; p++) emit_pass(tile, p, guards);
}

/* Opens a loop over `count` turns. `copy` tells which copy of the body this is, once that loop is unrolled. */
static void open_copies(const struct tile_emitter *tile, int count, const char *first_turn, bool unrolled) {
  int axis = tile->flow->axis;
  text_line(tile->text, "%s for (int copy = 0; copy < %d; copy++) {", unrolled ? "ST_UNROLL" : "ST_ROLLED", count);
  text_line(tile->text, "const int turn = %s;", folded(tile->arena, "%s + copy", first_turn));
  if (axis) text_line(tile->text, "const idx front = start + turn;");
  else
    text_line(tile->text, "const idx front = start + (idx)turn * %" PRId64 " + %s;", tile->flow->unit,
              thread_number(tile));
}

/* A loop that takes turns while `condition` holds.  */
static void emit_turns(const struct tile_emitter *tile, const char *condition, int guards) {
  int cells = tile->tiling->cells;
  bool unrolled = is_unrolled(tile, guards);
  text_line(tile->text, "for (; base < turns%s%s; base += %d) {", *condition ? " && " : "", condition,
            tile->shape->unroll);
  open_copies(tile, tile->shape->unroll, "base", unrolled);
  if (tile->shape->staged) emit_staged_turn(tile);
  else emit_register_turn(tile, unrolled);
  emit_passes(tile, guards);
  for (int v = 0; v < tile->group->values.count; v++)
    if (tile->flow->values[v].depth)
      text_line(tile->text, "ST_UNROLL for (int age = %d; age > 0; age--) ST_COPY(%d, %s[age], %s[age - 1]);",
                tile->flow->values[v].depth, cells, value_name(tile->emitter, v, "patch"),
                value_name(tile->emitter, v, "patch"));
  if (tile->tiling->exchanged) emit_barrier(tile->emitter, THROUGH_SHARED_MEMORY);
  text_line(tile->text, "}");
  text_line(tile->text, "}");
}

/* Adds the test that no source or probe is near: in the plane, and along the march from `first` on. */
static const char *and_far(const struct tile_emitter *tile, const char *condition, const char *first, int64_t count) {
  const char *firsts[AXES] = {0};
  int64_t counts[AXES] = {0};
  for (int axis = 0; axis < AXES; axis++) {
    if (axis == tile->flow->axis) firsts[axis] = first;
    else if (is_in_plane(tile, axis) && !tile->style->position)
      firsts[axis] = plus(tile->arena, format(tile->arena, "%c0", axis_letter(axis)), -tile->tiling->halo[axis]);
    counts[axis] = axis == tile->flow->axis ? count : tile->tiling->span[axis];
  }
  return and_far_from_points(tile->emitter, condition, firsts, counts);
}

/* The test that the coming turns feel neither the wall ahead nor the one behind, and no point. */
static const char *is_clear_ahead(const struct tile_emitter *tile) {
  const struct flow *flow = tile->flow;
  const char *front = flow->axis ? "start + base" : format(tile->arena, "start + (idx)base * %" PRId64, flow->unit);
  const char *first = plus(tile->arena, front, -flow->after * flow->unit),
             *last = plus(tile->arena, front, tile->shape->unroll * flow->unit - 1);
  return and_far(tile, and_within(tile->arena, "", first, last, &tile->group->interior, flow->axis), first,
                 (flow->after + tile->shape->unroll) * flow->unit);
}

static void emit_clear_turns(const struct tile_emitter *tile, int guards) {
  emit_turns(tile, is_clear_ahead(tile), guards);
}

static bool has_only_guarded_form(const struct tile_emitter *tile) {
  return box_is_empty(&tile->group->interior) || tile->group->machine->one_path;
}

/* One form for tiles that have a wall at their side, and one with no tests for the others. */
static void emit_both_forms(const struct tile_emitter *tile, void (*emit)(const struct tile_emitter *, int guards)) {
  const char *clear = "";
  int sides = 0;
  for (int axis = 0; axis < AXES; axis++) {
    if (!is_in_plane(tile, axis)) continue;
    const char *first = plus(tile->arena, format(tile->arena, "%c0", axis_letter(axis)), -tile->tiling->halo[axis]);
    clear = and_within(tile->arena, clear, first, plus(tile->arena, first, tile->tiling->span[axis] - 1),
                       &tile->group->interior, axis);
    sides |= 1 << axis;
  }
  if (*clear && tile->style->is_clear) clear = tile->style->is_clear(tile);
  if (tile->flow->axis < 0) clear = and_far(tile, clear, NULL, 0);
  if (!*clear || has_only_guarded_form(tile)) {
    emit(tile, *clear ? ALL_AXES : 0);
    return;
  }
  text_line(tile->text, "if (%s) {", clear);
  emit(tile, 0);
  text_line(tile->text, "} else {");
  emit(tile, sides);
  text_line(tile->text, "}");
}

static void emit_march(const struct tile_emitter *tile) {
  const struct flow *flow = tile->flow;
  char letter = axis_letter(flow->axis);
  text_line(tile->text, "const idx start = %s, end = st_least(%s, %s);",
            folded(tile->arena, "%c0 - %" PRId64, letter, flow->before * flow->unit),
            folded(tile->arena, "%c0 + %" PRId64, letter, tile->tiling->core[flow->axis] - 1),
            launch_end(tile->emitter, flow->axis));
  text_line(
      tile->text, "const int turns = %s;",
      folded(tile->arena, "(int)((end - %c0) / %" PRId64 ") + %d", letter, flow->unit, 1 + flow->before + flow->after));
  for (int v = 0; v < held_inputs(tile->group) && !tile->shape->staged; v++)
    text_line(tile->text, "real %s[%d][%d];", value_name(tile->emitter, v, "ahead"), tile->shape->prefetch,
              tile->tiling->cells);
  open_copies(tile, tile->shape->prefetch, "0", true);
  if (tile->shape->staged) emit_requests(tile, 0);
  for (int v = 0; v < held_inputs(tile->group) && !tile->shape->staged; v++)
    emit_load(tile, v, format(tile->arena, "%s[copy]", value_name(tile->emitter, v, "ahead")), flow->values[v].lag);
  text_line(tile->text, "}");
  text_line(tile->text, "int base = 0;");
  /* Each form has a loop of its own, so that the guards take no registers from the plain one. */
  const char *clear = is_clear_ahead(tile);
  bool ever_clear = !has_only_guarded_form(tile);
  bool alternates = ever_clear && has_points(tile->emitter);
  if (alternates) text_line(tile->text, "while (base < turns) {");
  if (ever_clear && *clear) emit_turns(tile, format(tile->arena, "!(%s)", clear), ALL_AXES);
  if (ever_clear) emit_both_forms(tile, emit_clear_turns);
  if (alternates) text_line(tile->text, "}");
  else if (!ever_clear || *clear) emit_turns(tile, "", ALL_AXES);
  if (tile->shape->staged) text_line(tile->text, "st_await_requests(0);");
}

static void emit_step(const struct tile_emitter *tile) {
  for (int v = 0; v < tile->group->values.count; v++)
    text_line(tile->text, "%s %s[%d][%d] = {{0}};", tile->group->values.at[v].tally < 0 ? "real" : "double",
              value_name(tile->emitter, v, "patch"), tile->flow->values[v].depth + 1, tile->tiling->cells);
  if (tile->flow->axis >= 0) {
    emit_march(tile);
    return;
  }
  for (int v = 0; v < held_inputs(tile->group); v++)
    emit_load(tile, v, format(tile->arena, "%s[0]", value_name(tile->emitter, v, "patch")), 0);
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
      text_line(tile->text, "{ real *const old = %s; %s = %s; %s = old; }", array_name(tile->emitter, input),
                array_name(tile->emitter, input), array_name(tile->emitter, output), array_name(tile->emitter, output));
  }
  text_line(tile->text, "st_barrier();");
  text_line(tile->text, "if (call.launch.groups > 1) {");
  text_line(tile->text, "if (ST_THREAD == 0) st_arrive_and_wait(tallies, (repeat + 1UL) * call.launch.groups);");
  text_line(tile->text, "st_barrier();");
  text_line(tile->text, "}");
  text_line(tile->text, "}");
}

void locate_by_number(const struct tile_emitter *tile, const char *number) {
  const struct shape *shape = tile->shape;
  int threads = tile->tiling->threads, tiles_per_group = tile->tiling->group_threads / threads;
  text_line(tile->text, "const int thread = ST_THREAD%s;", tiles_per_group > 1 ? " % ST_WARP" : "");
  if (shape->team) open_team(tile->emitter, tile->tiling->exchanged);
  else if (tiles_per_group == 1) text_line(tile->text, "const int tile = ST_GROUP;");
  else text_line(tile->text, "const int tile = ST_GROUP * %d + st_warp_number();", tiles_per_group);
  if (shape->team) text_line(tile->text, "const int team_thread = %s;", number);
  emit_tile_corner(tile->emitter);
  for (int axis = 0; axis < 2; axis++)
    if (is_in_plane(tile, axis))
      text_line(tile->text, "const idx %c = %s;", axis_letter(axis),
                folded(tile->arena, "%c0 - %" PRId64 " + %s %c %" PRId64 " * %d", axis_letter(axis),
                       tile->tiling->halo[axis], thread_number(tile), axis ? '/' : '%',
                       tile->tiling->span[0] / shape->cells[0], shape->cells[axis]));
  emit_columns(tile);
}

void locate_in_box(const struct tile_emitter *tile) {
  locate_by_number(tile, format(tile->arena, "member * %d + thread", tile->tiling->threads));
}

void emit_gpu_tile(struct emitter *emitter, const struct tile_style *style, const void *context) {
  const struct group *group = emitter->group;
  const struct gpu_tiling own = gpu_tiling_new(emitter->arena, group), *tiling = &own;
  struct tile_emitter tile = {emitter, emitter->arena, emitter->text, group,  &group->shape,
                              tiling,  &tiling->flow,  style,         context};
  bool may_lack_tile = tiling->group_threads > tiling->threads || group->shape.team;
  const char *has_tile =
      may_lack_tile ? format(tile.arena, "%c0 <= last", axis_letter(slowest_axis(emitter->grid))) : "1";
  emit_gpu_opening(emitter);
  if (tiling->shared_elements) text_line(tile.text, "ST_SHARED(shared, %" PRId64 ");", tiling->shared_elements);
  style->locate(&tile);
  if (group->shape.resident) {
    emit_repeats(&tile, has_tile);
  } else {
    if (may_lack_tile)
      text_line(tile.text, "if (%c0 > last) %s;", axis_letter(slowest_axis(emitter->grid)),
                group->shape.team ? "break" : "return");
    emit_uniforms(emitter, "call.numbers[0]");
    emit_step(&tile);
  }
  /* Others may still be reading this workgroup's last plane. */
  if (group->shape.team && tiling->exchanged && tiling->flow.axis < 0) emit_barrier(emitter, THROUGH_SHARED_MEMORY);
  if (group->shape.team) close_team(emitter);
  emit_gpu_closing(emitter);
}
