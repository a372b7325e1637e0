/* On the CPU every pass computes a row at a time into scratch memory: a vector loop with no tests in it, then the
 * guarded form for the few points beside a wall. Finished rows go to their arrays or reductions from there. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"

static const char *summed_element(const struct site *site, int instruction) {
  return format(site->emitter->arena, "summed%d[n]", instruction);
}

static struct site point_site(struct cpu_emitter *cpu, int pass, int guards) {
  return (struct site){cpu->emitter,
                       {"x", "y", "z"},
                       pass,
                       guards,
                       read_on_cpu,
                       cpu,
                       .blends = guards && has_vector_edges(cpu->group, pass),
                       .correlation = guards ? NULL : summed_element};
}

/* The value in whose row a product is found: for a probe, another product of its pass may serve. */
static int row_holder(const struct cpu_emitter *cpu, int v) {
  const struct group_value *value = &cpu->group->values.at[v];
  const struct node *node = node_at(cpu->group->graph, value->node);
  int probed = node->op == OP_PROBE ? group_find_value(cpu->group, node->args[0]) : -1;
  bool serves = probed >= 0 && cpu->group->values.at[probed].pass == value->pass &&
                !node_at(cpu->group->graph, node->args[0])->packing;
  return serves ? probed : v;
}

static void emit_point(struct cpu_emitter *cpu, const struct site *site) {
  const char **products = emit_body(site);
  for (int i = 0, v = cpu->group->first_product[site->pass]; i < cpu->group->passes[site->pass].products.count;
       i++, v++)
    if (cpu->group->values.at[v].read ||
        (row_holder(cpu, v) == v && !is_in_hole(cpu->group, &cpu->group->values.at[v], site->guards)))
      text_line(cpu->text, "%s = %s;", ring_element(cpu, v, POINT_NAMES), products[i]);
}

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

/* In three dimensions a kernel reads more rows than the hardware can follow. */
static bool prefetches(const struct cpu_emitter *cpu) { return cpu->streams && cpu->tiling.flow.axis == 2; }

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

/* The host's function indexes both its arrays as the grid does. */
static void emit_calls(struct cpu_emitter *cpu, int p) {
  const struct body *body = &cpu->group->passes[p].plain;
  const char *const origin[AXES] = {"0", "0", "0"};
  for (int i = 1, row = 0; i < body->code.count; i++) {
    const struct instruction *call = &body->code.at[i], *time = &body->code.at[call->args[0]];
    if (call->op != OP_CALL) continue;
    int value = group_find_value(cpu->group, call->node);
    const char *y = cpu->tiling.rings[value].slots ? ring_element(cpu, value, origin)
                                                   : format(cpu->arena, "%s[IN_X(0)]", array_name(cpu->emitter, value));
    text_line(cpu->text, "double *const called%d = (double *)&scratch[%" PRId64 "] + %" PRId64 ";", i,
              cpu->tiling.call_rows, row++ * cpu->tiling.pitch + cpu->tiling.margin);
    text_line(cpu->text,
              "if (lo <= hi) ((st_host *)call->host)->rates(((st_host *)call->host)->context, %s, &%s, called%d - x0, "
              "lo, hi + 1);",
              uniform_name(cpu->emitter, time->node), y, i);
  }
}

/* Loops cover whole vectors, except where that would read beyond a host program's arrays, or at stray offsets. */
static void emit_vector_bounds(const struct cpu_emitter *cpu, const struct pass *pass) {
  if (pass->gathers || (cpu->group->machine->tight_arrays && cpu_form(cpu->group)->in_place))
    text_line(cpu->text, "const idx start = plain_lo, length = plain_hi - start + 1;");
  else
    text_line(cpu->text, "const idx start = plain_lo & -ST_STEP, length = plain_hi < plain_lo ? 0 : (plain_hi - start "
                         "+ ST_STEP) & -ST_STEP;");
}

/* A loop within a point would keep the row's loop scalar, so long weight tables are summed first. */
void emit_sums(struct cpu_emitter *cpu, int p) {
  const struct body *body = &cpu->group->passes[p].plain;
  struct site site = point_site(cpu, p, 0);
  for (int i = 1; i < body->code.count; i++) {
    const struct instruction *loop = &body->code.at[i];
    if (loop->op == OP_CORRELATE)
      text_line(cpu->text, "ST_CORRELATE(summed%d, start, length, weights_%d, %s, fma%s);", i, loop->table,
                weighted_value(&site, loop), loop->single ? "f" : "");
  }
}

static void emit_sliced_points(struct cpu_emitter *cpu, int p, int guards, bool in_vectors) {
  struct site site = point_site(cpu, p, guards);
  emit_slices(cpu, &site, in_vectors);
}

static void emit_vectors(struct cpu_emitter *cpu, int p, int guards, bool feels_sources) {
  if (cpu->large) {
    emit_sliced_points(cpu, p, guards, true);
    return;
  }
  struct site site = point_site(cpu, p, guards);
  bool in_runs = feels_sources && has_spread_rows(&site);
  site.is_far_from_points = !feels_sources;
  if (in_runs) {
    text_line(cpu->text, "for (long done = 0; done < length; done += ST_MOST_SPREAD) {");
    text_line(cpu->text, "const idx run = st_least(length - done, ST_MOST_SPREAD), run_start = start + (idx)done;");
    emit_spread_rows(&site, "done", "run");
    /* Unless the loop counts from 0, the compiler fears that x wraps, and the stores are scattered or scalar. */
    text_line(cpu->text, "ST_SIMD for (long in_run = 0; in_run < run; in_run++) {");
    text_line(cpu->text, "const long n = done + in_run;");
  } else {
    text_line(cpu->text, "ST_SIMD for (long n = 0; n < length; n++) {");
  }
  text_line(cpu->text, "const idx x = %s;", in_runs ? "run_start + (idx)in_run" : "start + (idx)n");
  emit_point(cpu, &site);
  text_line(cpu->text, "}");
  if (in_runs) text_line(cpu->text, "}");
}

/* Sums and a sweep's prefetches take the row a run at a time. Over rings, runs would halve the speed. */
static void emit_runs(struct cpu_emitter *cpu, int p, bool feels_sources) {
  const struct pass *pass = &cpu->group->passes[p];
  bool sweeps = cpu_form(cpu->group)->in_place;
  const char *run = pass->loop ? "ST_MOST_SUMS" : sweeps && prefetches(cpu) ? "ST_PREFETCHED" : NULL;
  if (run) {
    text_line(cpu->text, "for (idx next = start, stop = start + length; next < stop; next += %s) {", run);
    text_line(cpu->text, "const idx start = next, length = st_least(stop - start, %s);", run);
  }
  emit_slot_pointers(cpu, p);
  if (pass->loop) emit_sums(cpu, p);
  else if (run) emit_run_prefetches(cpu, p);
  emit_vectors(cpu, p, 0, feels_sources);
  if (run) text_line(cpu->text, "}");
}

/* Most rows feel no source, and have a loop of their own. */
static void emit_plain_vectors(struct cpu_emitter *cpu, int p) {
  struct site site = point_site(cpu, p, 0);
  const char *feels = cpu->large ? "" : row_feels_sources(&site);
  emit_calls(cpu, p);
  emit_vector_bounds(cpu, &cpu->group->passes[p]);
  if (*feels) text_line(cpu->text, "if (%s) {", feels);
  if (cpu->large) emit_vectors(cpu, p, 0, true);
  else emit_runs(cpu, p, true);
  if (!*feels) return;
  text_line(cpu->text, "} else {");
  emit_runs(cpu, p, false);
  text_line(cpu->text, "}");
}

static void open_sides(const struct cpu_emitter *cpu) {
  text_line(cpu->text, "for (int side = 0; side < 2; side++) {");
}

static void emit_side_bounds(const struct cpu_emitter *cpu) {
  text_line(
      cpu->text,
      "const idx from = side ? st_most(plain_hi + 1, plain_lo) : lo, to = side ? hi : st_least(plain_lo - 1, hi);");
}

static void emit_sliced_edges(struct cpu_emitter *cpu, int p) {
  open_sides(cpu);
  emit_side_bounds(cpu);
  text_line(cpu->text, "const idx start = from, length = to - from + 1;");
  emit_sliced_points(cpu, p, ALL_AXES, false);
  text_line(cpu->text, "}");
}

static void emit_scalar_edges(struct cpu_emitter *cpu, int p) {
  text_line(cpu->text, "for (idx x = lo; x <= hi; x++) {");
  text_line(cpu->text, "if (x == plain_lo && plain_lo <= plain_hi && (x = plain_hi + 1) > hi) break;");
  struct site site = point_site(cpu, p, ALL_AXES);
  emit_point(cpu, &site);
  text_line(cpu->text, "}");
}

/* Most rows have walls only at their ends. The row is taken from left to right, as the hardware expects. */
static void emit_vector_edges(struct cpu_emitter *cpu, int p, const char *plain_row, bool has_plain) {
  open_sides(cpu);
  if (has_plain) {
    text_line(cpu->text, "if (side) {");
    emit_plain_vectors(cpu, p);
    text_line(cpu->text, "}");
  }
  emit_side_bounds(cpu);
  text_line(cpu->text,
            "const idx start = from & -ST_STEP, length = to < from ? 0 : (to - start + ST_STEP) & -ST_STEP;");
  if (*plain_row && !box_is_empty(&cpu->group->passes[p].interior)) {
    text_line(cpu->text, "if (%s) {", plain_row);
    if (!cpu->large) emit_slot_pointers(cpu, p);
    emit_vectors(cpu, p, 1, true);
    text_line(cpu->text, "continue;");
    text_line(cpu->text, "}");
  }
  emit_vectors(cpu, p, ALL_AXES, true);
  text_line(cpu->text, "}");
}

/* The points that the loop with no tests takes. A row that wraps along y or z finds its neighbours before that loop. */
static struct box plain_box(const struct cpu_emitter *cpu, int p) {
  struct box box = cpu->group->passes[p].interior, untested = untested_box(cpu->emitter, p);
  for (int axis = 0; axis < AXES && cpu_form(cpu->group)->in_place; axis++)
    if (!axis || !wraps(cpu->emitter->group->placement, axis))
      box = box_clip(box, axis, untested.lo[axis], untested.hi[axis]);
  if (!has_vector_edges(cpu->group, p)) return box;
  return box_clip(box, 0, round_up(box.lo[0], CPU_TILE_STEP),
                  floor_divide(box.hi[0] + 1, CPU_TILE_STEP) * CPU_TILE_STEP - 1);
}

static void emit_row(struct cpu_emitter *cpu, int p) {
  const struct pass *pass = &cpu->group->passes[p];
  struct box interior = plain_box(cpu, p);
  const char *plain_row = "";
  for (int axis = 1; axis < AXES; axis++)
    plain_row = and_within(cpu->arena, plain_row, POINT_NAMES[axis], POINT_NAMES[axis], &interior, axis);
  bool guarded = *and_within(cpu->arena, plain_row, "x", "x", &interior, 0);
  text_line(cpu->text, "const idx lo = %s, hi = %s;", limit(cpu, &cpu->group->need[p], &pass->box, 0, false),
            limit(cpu, &cpu->group->need[p], &pass->box, 0, true));
  if (prefetches(cpu) && !cpu_form(cpu->group)->in_place && !cpu->large) emit_row_prefetches(cpu, p);
  text_line(cpu->text, "const idx plain_lo = %s;",
            interior.lo[0] > -UNBOUNDED / 2 ? format(cpu->arena, "st_most(lo, %" PRId64 ")", interior.lo[0]) : "lo");
  const char *plain_hi =
      interior.hi[0] < UNBOUNDED / 2 ? format(cpu->arena, "st_least(hi, %" PRId64 ")", interior.hi[0]) : "hi";
  text_line(cpu->text, "const idx plain_hi = %s;",
            box_is_empty(&interior) ? "plain_lo - 1"
            : *plain_row            ? format(cpu->arena, "%s ? %s : plain_lo - 1", plain_row, plain_hi)
                                    : plain_hi);
  if (has_vector_edges(cpu->group, p)) {
    emit_vector_edges(cpu, p, plain_row, !box_is_empty(&interior));
    return;
  }
  if (!box_is_empty(&interior)) emit_plain_vectors(cpu, p);
  if (guarded) (cpu->large ? emit_sliced_edges : emit_scalar_edges)(cpu, p);
}

void emit_cpu_pass(struct cpu_emitter *cpu, int pass) {
  const struct group *group = cpu->group;
  emit_pass_comment(cpu->emitter, pass);
  open_rows(cpu, cpu->tiling.flow.lag[pass], &group->need[pass], &group->passes[pass].box);
  const char *probed = row_is_probed(cpu, pass);
  if (*probed) text_line(cpu->text, "if (%s) {", probed);
  emit_row(cpu, pass);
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
