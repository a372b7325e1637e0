/* On the CPU every pass computes a row at a time into scratch memory. Finished rows go to their arrays or reductions
 * from there. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"

/* The first or last index that a tile needs along an axis, within `box` unless the axis wraps. */
static const char *tile_limit(const struct cpu_emitter *cpu, const struct box *need, const struct box *box, int axis,
                              bool upper) {
  const char *index =
      plus(cpu->arena, format(cpu->arena, "%c%d", axis_letter(axis), upper), upper ? need->hi[axis] : need->lo[axis]);
  if (cpu->emitter->grid->periodic[axis]) return index;
  return format(cpu->arena, "%s(%s, %" PRId64 ")", upper ? "st_least" : "st_most", index,
                upper ? box->hi[axis] : box->lo[axis]);
}

static bool is_shared(const struct cpu_emitter *cpu, int axis) {
  return cpu->group->shape.team && axis == slowest_axis(cpu->emitter->grid);
}

/* The same for this core's share. Along x, shares meet between vectors. */
static const char *limit(const struct cpu_emitter *cpu, const struct box *need, const struct box *box, int axis,
                         bool upper) {
  if (!is_shared(cpu, axis)) return tile_limit(cpu, need, box, axis, upper);
  return format(cpu->arena, "st_share(%s, %s, share%s, %d, %s)%s", tile_limit(cpu, need, box, axis, false),
                tile_limit(cpu, need, box, axis, true), upper ? " + 1" : "", cpu->group->shape.team,
                axis ? "1" : "ST_STEP", upper ? " - 1" : "");
}

/* Opens a block that runs for each row of this turn. */
static void open_rows(const struct cpu_emitter *cpu, int lag, const struct box *need, const struct box *box) {
  int axis = cpu->tiling.flow.axis;
  text_line(cpu->text, "{");
  if (axis > 0) {
    char letter = axis_letter(axis);
    const char *first = limit(cpu, need, box, axis, false), *last = limit(cpu, need, box, axis, true),
               *brace = axis == 1 ? " {" : "";
    if (is_shared(cpu, axis)) {
      text_line(cpu->text, "for (idx %c = %s, last = %s; %c <= last; %c++)%s", letter, first, last, letter, letter,
                brace);
    } else {
      text_line(cpu->text, "const idx %c = %s;", letter, plus(cpu->arena, "turn", -lag));
      text_line(cpu->text, "if (%c >= %s && %c <= %s)%s", letter, first, letter, last, brace);
    }
  }
  if (axis == 2)
    text_line(cpu->text, "for (idx y = %s; y <= %s; y++) {", limit(cpu, need, box, 1, false),
              limit(cpu, need, box, 1, true));
}

static void close_rows(const struct cpu_emitter *cpu) {
  if (cpu->tiling.flow.axis > 0) text_line(cpu->text, "}");
  text_line(cpu->text, "}");
}

static void emit_load(const struct cpu_emitter *cpu, int input) {
  static const char *const rows[AXES + 1] = {"", "", " + AT_Y(y)", " + AT_Z(z) + AT_Y(y)"};
  const struct box *need = &cpu->group->values.at[input].need, *memory = &cpu->emitter->layout->box;
  const char *first = limit(cpu, need, memory, 0, false), *at[AXES] = {first, "y", "z"};
  open_rows(cpu, cpu->tiling.flow.values[input].lag, need, memory);
  if (prefetches(cpu)) emit_row_prefetch(cpu, input, 2, 0, "x0", "x1"); /* a copy is quick, so two rows ahead */
  bool wrapped = wraps(cpu->group->placement, 0);
  text_line(cpu->text, "st_load_%s(&%s, %s%s, %s, %s, FIRST_X, %s);", wrapped ? "wrapped" : "row",
            ring_element(cpu, input, at), array_name(cpu->emitter, input), rows[cpu->emitter->grid->dimensions], first,
            limit(cpu, need, memory, 0, true), wrapped ? "CELLS_X" : "LAST_X");
  close_rows(cpu);
}

void emit_cpu_loads(const struct cpu_emitter *cpu) {
  int_list inputs = {0};
  for (int v = 0; v < cpu->group->inputs; v++)
    if (cpu->tiling.rings[v].slots) APPEND(cpu->arena, inputs, v);
  emit_for_values(cpu, inputs, emit_load);
}

/* Opens a block for this row's points from `first` on that lie in a box and in the tile. */
static void open_kept(const struct cpu_emitter *cpu, const char *kept, const struct box *box) {
  for (int axis = 1; axis < LESSER(cpu->emitter->grid->dimensions, AXES); axis++) {
    const char *own = POINT_NAMES[axis];
    kept = and_within(cpu->arena,
                      format(cpu->arena, "%s%s%s >= %s0 && %s <= %s1", kept, *kept ? " && " : "", own, own, own, own),
                      own, own, box, axis);
  }
  text_line(cpu->text, "if (%s) {", or_true(kept));
  text_line(cpu->text, "const idx first = st_most(st_most(x0, lo), %" PRId64 ");", box->lo[0]);
  text_line(cpu->text, "const idx count = st_most(st_least(st_least(x1, hi), %" PRId64 ") - first + 1, 0);",
            box->hi[0]);
}

static void emit_packed_delivery(const struct cpu_emitter *cpu, int v) {
  const struct group_value *value = &cpu->group->values.at[v];
  const struct packing *packing = packing_of(cpu->group->graph, value->node);
  const char *chosen = "", *at[AXES] = {"first", "y", "z"};
  for (int axis = 1; axis < AXES; axis++)
    if (packing->lacks >> axis & 1)
      chosen = format(cpu->arena, "%s%s%s == %s", chosen, *chosen ? " && " : "", at[axis],
                      storing_index(cpu->emitter, axis));
  for (int s = 0; s < packing->count; s++) {
    struct box box = box_overlap(packing->slabs[s], value->box);
    open_kept(cpu, chosen, &box);
    if (cpu->large) emit_ring_pointer(cpu, v, "");
    text_line(cpu->text, "if (count) st_store_row(&%s, &%s, %s);", packed_element(cpu->emitter, value->node, at, false),
              ring_element(cpu, v, at), packing->lacks & 1 ? "1" : "count");
    text_line(cpu->text, "}");
  }
}

static void emit_delivery(const struct cpu_emitter *cpu, int v) {
  const struct group_value *value = &cpu->group->values.at[v];
  const char *at[AXES] = {"first", "y", "z"};
  open_kept(cpu, "", &value->box);
  bool streams = cpu->streams && group_spent_input(cpu->group, v) < 0; /* a row that was just read is in the cache */
  if (value->array >= 0)
    text_line(cpu->text, "%s(&%s[%s], &%s, count);", streams ? "st_stream_row" : "st_store_row",
              array_name(cpu->emitter, value->array), array_offset(cpu->emitter, at), ring_element(cpu, v, at));
  else
    text_line(cpu->text, "st_tally_%s(&tallies[%d], &%s, count);", is_sum(cpu->group, value) ? "sum" : "largest",
              value->tally * ST_TALLY_WORDS, ring_element(cpu, v, at));
  text_line(cpu->text, "}");
}

void emit_cpu_pass(struct cpu_emitter *cpu, int pass) {
  const struct group *group = cpu->group;
  emit_pass_comment(cpu->emitter, pass);
  open_rows(cpu, cpu->tiling.flow.lag[pass], &group->need[pass], &group->passes[pass].box);
  const char *probed = row_is_probed(cpu, pass);
  if (*probed) text_line(cpu->text, "if (%s) {", probed);
  text_line(cpu->text, "const idx lo = %s, hi = %s;",
            limit(cpu, &group->need[pass], &group->passes[pass].box, 0, false),
            limit(cpu, &group->need[pass], &group->passes[pass].box, 0, true));
  emit_row_loops(cpu, pass);
  int_list delivered = {0};
  for (int v = group->first_product[pass]; v < group->first_product[pass] + group->passes[pass].products.count; v++) {
    if (group->values.at[v].array >= 0 || group->values.at[v].tally >= 0) APPEND(cpu->arena, delivered, v);
    if (group->values.at[v].is_packed_output) emit_packed_delivery(cpu, v);
    if (!is_probe(group, &group->values.at[v])) continue;
    open_kept(cpu, "", &group->values.at[v].box);
    emit_probe_row(cpu, v, row_holder(cpu, v));
    text_line(cpu->text, "}");
  }
  emit_for_values(cpu, delivered, emit_delivery);
  if (*probed) text_line(cpu->text, "}");
  close_rows(cpu);
}
