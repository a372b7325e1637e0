/* The loops over one row of a pass: a vector loop with no tests in it, then the guarded form for the few points beside
 * a wall. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"
#include "scheduler/passes/slices.h"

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

int row_holder(const struct cpu_emitter *cpu, int v) {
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
              cpu->tiling.call_rows, row++ * cpu->tiling.lone_row + cpu->tiling.margin);
    text_line(cpu->text,
              "if (lo <= hi) ((st_host *)call->host)->rates(((st_host *)call->host)->context, %s, &%s, called%d - x0, "
              "lo, hi + 1);",
              uniform_name(cpu->emitter, time->node), y, i);
  }
}

/* Loops cover whole vectors, except where that would read beyond a host program's arrays, or at stray offsets. */
static bool covers_whole_vectors(const struct cpu_emitter *cpu, int p) {
  return !cpu->group->passes[p].gathers && !(cpu->group->machine->tight_arrays && cpu_form(cpu->group)->in_place);
}

static void emit_vector_bounds(const struct cpu_emitter *cpu, int p, const char *step) {
  if (covers_whole_vectors(cpu, p))
    text_line(cpu->text,
              "const idx start = plain_lo & -%s, length = plain_hi < plain_lo ? 0 : (plain_hi - start + %s) & -%s;",
              step, step, step);
  else text_line(cpu->text, "const idx start = plain_lo, length = plain_hi - start + 1;");
}

/* Whether it may need a vector of floats or indices. */
static bool may_be_narrow(const struct group *group, const struct instruction *instruction) {
  if (instruction->op <= OP_PARAMETER) return false;
  if (instruction->single) return true;
  switch (instruction->op) {
  case OP_FIELD:
    if (is_carried(instruction)) return false;
    return group_find_value(group, instruction->node) < 0 || !is_read_by_slot(0, instruction);
  case OP_INDEX: return !instruction->axis;
  case OP_PROFILE: return !instruction->axis && group->grid->periodic[0];
  case OP_SPREAD: return false;
  default: return instruction->op < OP_CONVERT || (instruction->op >= OP_RANDOM && instruction->op < OP_MIN);
  }
}

/* Whether the compiler will take just ST_LANES points at once. It takes as many as fill a vector of the narrowest type.
 */
static bool knows_lanes(const struct cpu_emitter *cpu, int p, int guards) {
  const struct pass *pass = &cpu->group->passes[p];
  const struct body *body = guards ? &pass->guarded : &pass->plain;
  if (pass->loop || !covers_whole_vectors(cpu, p)) return false;
  for (int i = 1; i < body->code.count && !cpu->group->grid->single; i++)
    if (may_be_narrow(cpu->group, &body->code.at[i])) return false;
  return true;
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

/* Opens a loop over the points from `done` on. Unless it counts from 0, the compiler fears that x wraps, and the stores
 * are scattered or scalar. */
static void open_run(const struct cpu_emitter *cpu, const char *count) {
  text_line(cpu->text, "const idx run_start = start + (idx)done;");
  text_line(cpu->text, "ST_SIMD for (long in_run = 0; in_run < %s; in_run++) {", count);
  text_line(cpu->text, "const long n = done + in_run;");
  text_line(cpu->text, "const idx x = run_start + (idx)in_run;");
}

/* An inner loop of one vector dissolves, and has no scalar remainder to compile. Prefetches, which no vector loop may
 * hold, can then be spread through the row, where a burst of them would wait for memory. */
int open_vectors(const struct cpu_emitter *cpu, int p, int guards) {
  if (!knows_lanes(cpu, p, guards)) {
    text_line(cpu->text, "ST_SIMD for (long n = 0; n < length; n++) {");
    text_line(cpu->text, "const idx x = start + (idx)n;");
    return 1;
  }
  text_line(cpu->text, "for (long done = 0; done < length; done += ST_LANES) {");
  if (prefetches(cpu) && !cpu->large && !guards) emit_vector_prefetches(cpu, p);
  open_run(cpu, "ST_LANES");
  return 2;
}

static int open_runs_near_sources(const struct cpu_emitter *cpu, struct site *site) {
  text_line(cpu->text, "for (long done = 0; done < length; done += ST_MOST_SPREAD) {");
  text_line(cpu->text, "const idx run = st_least(length - done, ST_MOST_SPREAD);");
  emit_spread_rows(site, "done", "run");
  open_run(cpu, "run");
  return 2;
}

static void emit_vectors(struct cpu_emitter *cpu, int p, int guards, bool feels_sources) {
  if (cpu->large) {
    emit_sliced_points(cpu, p, guards, true);
    return;
  }
  struct site site = point_site(cpu, p, guards);
  site.is_far_from_points = !feels_sources;
  int loops =
      feels_sources && has_spread_rows(&site) ? open_runs_near_sources(cpu, &site) : open_vectors(cpu, p, guards);
  emit_point(cpu, &site);
  while (loops--) text_line(cpu->text, "}");
}

/* Sums take the row a run at a time. */
static void emit_plain_loop(struct cpu_emitter *cpu, int p, bool feels_sources) {
  bool sums = cpu->group->passes[p].loop && !cpu->large;
  if (sums) {
    text_line(cpu->text, "for (idx next = start, stop = start + length; next < stop; next += ST_MOST_SUMS) {");
    text_line(cpu->text, "const idx start = next, length = st_least(stop - start, ST_MOST_SUMS);");
  }
  if (!cpu->large) emit_slot_pointers(cpu, p);
  if (sums) emit_sums(cpu, p);
  emit_vectors(cpu, p, 0, feels_sources);
  if (sums) text_line(cpu->text, "}");
}

/* Most rows feel no source, and have a loop of their own. */
static void emit_plain_vectors(struct cpu_emitter *cpu, int p) {
  struct site site = point_site(cpu, p, 0);
  const char *feels = cpu->large ? "" : row_feels_sources(&site);
  emit_calls(cpu, p);
  emit_vector_bounds(cpu, p, knows_lanes(cpu, p, 0) ? "ST_LANES" : "ST_STEP");
  if (*feels) text_line(cpu->text, "if (%s) {", feels);
  emit_plain_loop(cpu, p, true);
  if (!*feels) return;
  text_line(cpu->text, "} else {");
  emit_plain_loop(cpu, p, false);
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

void emit_row_loops(struct cpu_emitter *cpu, int p) {
  struct box interior = plain_box(cpu, p);
  const char *plain_row = "";
  for (int axis = 1; axis < AXES; axis++)
    plain_row = and_within(cpu->arena, plain_row, POINT_NAMES[axis], POINT_NAMES[axis], &interior, axis);
  bool guarded = *and_within(cpu->arena, plain_row, "x", "x", &interior, 0);
  if (prefetches(cpu) && !cpu->large && !knows_lanes(cpu, p, 0)) emit_row_prefetches(cpu, p);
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
