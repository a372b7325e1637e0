/* The kernel that marches through rings, from plane `start` to `end`. Each pass has a plain and a guarded form, and no
 * barrier lies within a branch. */
#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"
#include "codelets/gpu/frame.h"
#include "codelets/strategies/ring_places.h"

#include <string.h>

static const char *cell_position(const struct rings *rings, int cell, int axis) {
  if (cell == SIDE_CELL) return axis ? "y0 + side_y" : "x0 + side_x";
  return plus(rings->arena, axis ? "y" : "x", patch_offset(rings, cell, axis));
}

static void emit_location(const struct rings *rings) {
  const struct shape *shape = &rings->group->shape;
  const char *across[2] = {
      folded(rings->arena, "thread %% %d * %d", shape->threads[0], shape->cells[0]),
      rings->march == 2 ? folded(rings->arena, "thread / %d * %d", shape->threads[0], shape->cells[1]) : "0"};
  text_line(rings->text, "const int thread = ST_THREAD, tile = ST_GROUP;");
  emit_tile_corner(rings->emitter);
  text_line(rings->text, "const idx start = %c0, end = st_least(start + %d, last);", axis_letter(rings->march),
            shape->length - 1);
  text_line(rings->text, "const idx x = x0 + %s;", across[0]);
  if (rings->march == 2) text_line(rings->text, "const idx y = y0 + %s;", across[1]);
  text_line(rings->text, "const int own = %s;",
            folded(rings->arena, "(%s) * %d + %s", across[1], rings->layout->pitch, across[0]));
  for (int cell = 0; cell < rings->layout->cells; cell += rings->layout->vector) {
    const char *x = cell_position(rings, cell, 0), *y = cell_position(rings, cell, 1);
    text_line(rings->text, "const idx column%d = (AT_X(%s) & -%d)%s;", cell, x, rings->layout->vector,
              rings->march == 2 ? format(rings->arena, " + AT_Y(%s)", y) : "");
    text_line(rings->text, "const int kept%d = %s <= %s%s;", cell, x, launch_end(rings->emitter, 0),
              rings->march == 2 ? format(rings->arena, " && %s <= %s", y, launch_end(rings->emitter, 1)) : "");
  }
}

static const char *is_kept(const struct rings *rings, int pass, int cell) {
  const char *kept = format(rings->arena, "kept%d", cell - cell % rings->layout->vector);
  if (box_size(&rings->group->need[pass], rings->march) == 1) return kept;
  return format(rings->arena, "%s && %s", kept, is_needed(rings, rings->layout->flow.lag[pass], &(struct box){0}));
}

static bool is_hasty(const struct rings *rings, int pass) {
  const struct body *body = &rings->group->passes[pass].plain;
  for (int i = 1; i < body->code.count && rings->group->shape.own[HASTY]; i++)
    if (can_be_hasty(&body->code.at[i])) return true;
  return false;
}

static struct site site_at(const struct rings *rings, int pass, int guards, struct ring_cell *at) {
  struct site site = {
      rings->emitter, {"0", "0", "0"}, pass, guards, read_in_rings, at, .is_far_from_points = guards != ALL_AXES};
  site.profile = profile_in_rings;
  site.is_hasty = !guards && is_hasty(rings, pass);
  for (int axis = 0; axis < rings->march; axis++) site.position[axis] = cell_position(rings, at->cell, axis);
  site.position[rings->march] = plane_at(rings, rings->layout->flow.lag[pass]);
  return site;
}

static void emit_cell(const struct rings *rings, int pass, int guards, int cell) {
  struct site site = site_at(rings, pass, guards, &(struct ring_cell){rings, cell});
  site.period = rings->layout->vector;
  site.residue = cell % site.period;
  emit_cell_in_registers(&site, "queue", cell, is_kept(rings, pass, cell));
}

/* The place along an axis in the strips on both sides of the core, from a number across them. */
static const char *beside_core(const struct rings *rings, const struct halo *halo, int axis, const char *number) {
  const char *place = folded(rings->arena, "%s - %d", number, halo->below[axis]);
  if (!halo->above[axis]) return place;
  return format(rings->arena, "%s + (%s < %d ? 0 : %" PRId64 ")", place, number, halo->below[axis],
                rings->layout->core[axis]);
}

/* A job's cells are numbered through the rows below and above the core, and then through those beside it. */
static void emit_side_cell(const struct rings *rings, const struct halo *halo) {
  int width = halo_row_cells(rings->layout, *halo), in_rows = width * (halo->below[1] + halo->above[1]),
      sides = halo->below[0] + halo->above[0];
  const char *rest = plus(rings->arena, "job", -in_rows);
  const char *row[2] = {folded(rings->arena, "job %% %d - %d", width, halo->corners ? halo->below[0] : 0),
                        beside_core(rings, halo, 1, format(rings->arena, "job / %d", width))};
  const char *beside[2] = {beside_core(rings, halo, 0, format(rings->arena, "(%s) %% %d", rest, sides)),
                           format(rings->arena, "(%s) / %d", rest, sides)};
  for (int axis = 0; axis < 2; axis++)
    text_line(rings->text, "const int side_%c = %s;", axis_letter(axis),
              !sides     ? row[axis]
              : !in_rows ? beside[axis]
                         : format(rings->arena, "job < %d ? %s : %s", in_rows, row[axis], beside[axis]));
  text_line(rings->text, "const int side = side_y * %d + side_x;", rings->layout->pitch);
}

static void emit_job(const struct rings *rings, const struct side_job *job, int guards) {
  int threads = rings->layout->threads;
  struct site site = site_at(rings, job->pass, guards, &(struct ring_cell){rings, SIDE_CELL});
  const char *first =
      job->first_thread ? format(rings->arena, "(thread + %d) %% %d", threads - job->first_thread, threads) : "thread";
  site.skipped = ~job->products;
  text_line(rings->text, "ST_UNROLL for (int round = 0; round < %d; round++) {", (int)ceil_divide(job->cells, threads));
  text_line(rings->text, "const int job = %s + round * %d;", first, threads);
  text_line(rings->text, "if (job >= %d) break;", job->cells);
  emit_side_cell(rings, &job->halo);
  const char **products = emit_body(&site);
  for (int i = 0; i < rings->group->passes[job->pass].products.count; i++)
    if (products[i])
      text_line(rings->text, "%s = %s;", ring_head(rings, rings->group->first_product[job->pass] + i, SIDE_CELL),
                products[i]);
  text_line(rings->text, "}");
}

/* The jobs come first, while the thread's own results take no registers. */
static void emit_form(const struct rings *rings, int pass, int guards) {
  for (int j = 0; j < rings->layout->jobs.count; j++)
    if (rings->layout->jobs.at[j].pass == pass) emit_job(rings, &rings->layout->jobs.at[j], guards);
  for (int cell = 0; cell < rings->layout->cells; cell++) emit_cell(rings, pass, guards, cell);
}

static const char *halo_start(const struct rings *rings, const struct box *need, int axis) {
  return plus(rings->arena, format(rings->arena, "%c0", axis_letter(axis)), need->lo[axis]);
}

/* The test that no source or probe lies in `planes` planes from `first` on. */
static const char *is_far(const struct rings *rings, const char *first, int64_t planes) {
  struct box need = held_reach(rings->group, true);
  const char *firsts[AXES] = {0};
  int64_t counts[AXES] = {0};
  for (int axis = 0; axis <= rings->march; axis++) {
    firsts[axis] = axis < rings->march ? halo_start(rings, &need, axis) : first;
    counts[axis] = axis < rings->march ? rings->layout->core[axis] + box_size(&need, axis) - 1 : planes;
  }
  return and_far_from_points(rings->emitter, "", firsts, counts);
}

/* The test that a pass feels no point in this turn, and no wall but along the axes in `guards`. */
static const char *is_clear(const struct rings *rings, int pass, int guards) {
  const struct box *need = &rings->group->need[pass], *interior = &rings->group->passes[pass].interior;
  const char *plane = plane_at(rings, rings->layout->flow.lag[pass]),
             *clear = has_points(rings->emitter) ? "no_points" : "";
  for (int axis = 0; axis < rings->march; axis++) {
    if (guards >> axis & 1) continue;
    const char *first = halo_start(rings, need, axis);
    clear = and_within(rings->arena, clear, first,
                       plus(rings->arena, first, rings->layout->core[axis] + box_size(need, axis) - 2), interior, axis);
  }
  return and_within(rings->arena, clear, plane, plane, interior, rings->march);
}

/* A thread that doubts a quotient or a root does the pass again, in the guarded form. */
static void emit_forms(const struct rings *rings, int pass) {
  const char *clear = is_clear(rings, pass, 0);
  bool never_clear = box_is_empty(&rings->group->passes[pass].interior), hasty = is_hasty(rings, pass);
  if (never_clear || (!*clear && !hasty)) {
    emit_form(rings, pass, never_clear ? ALL_AXES : 0);
    return;
  }
  if (hasty) text_line(rings->text, "int doubt = !(%s);", or_true(clear));
  text_line(rings->text, "if (%s) {", hasty ? "!doubt" : clear);
  emit_form(rings, pass, 0);
  if (hasty) text_line(rings->text, "} if (!doubt) {");
  for (int axis = 0; axis < rings->march && rings->group->shape.own[SIDED]; axis++) {
    const char *beside = is_clear(rings, pass, 1 << axis);
    if (!strcmp(beside, clear)) continue;
    text_line(rings->text, "} else if (%s) {", or_true(beside));
    emit_form(rings, pass, 1 << axis);
  }
  text_line(rings->text, "} else {");
  emit_form(rings, pass, ALL_AXES);
  text_line(rings->text, "}");
}

static void emit_delivery(const struct rings *rings, int v) {
  const struct ring_layout *layout = rings->layout;
  const struct group_value *value = &rings->group->values.at[v];
  for (int cell = 0; cell < layout->cells && lag_count(layout->values[v].ring); cell++)
    text_line(rings->text, "%s = %s;", ring_head(rings, v, cell), queue_head(rings, v, cell));
  for (int cell = 0; cell < layout->cells && value->array >= 0; cell += layout->vector)
    text_line(rings->text, "if (%s) ST_STORE(%d, &%s[IN_%c(%s) + column%d], &%s);", is_kept(rings, value->pass, cell),
              layout->vector, array_name(rings->emitter, value->array), 'X' + rings->march,
              plane_at(rings, layout->flow.lag[value->pass]), cell, queue_head(rings, v, cell));
  if (value->tally >= 0)
    emit_gpu_terms(rings->emitter, value, format(rings->arena, "&%s", queue_head(rings, v, 0)), layout->cells);
}

static void emit_pass(const struct rings *rings, int pass) {
  if (rings->layout->waits[pass]) text_line(rings->text, "st_barrier();");
  emit_pass_comment(rings->emitter, pass);
  text_line(rings->text, "if (%s) {", is_needed(rings, rings->layout->flow.lag[pass], &rings->group->need[pass]));
  emit_forms(rings, pass);
  for (int i = 0; i < rings->group->passes[pass].products.count; i++)
    emit_delivery(rings, rings->group->first_product[pass] + i);
  text_line(rings->text, "}");
}

/* The first turns only send for planes. Few tiles hold a point, and only those look for one in each turn. */
static void emit_march(const struct rings *rings) {
  const struct flow *flow = &rings->layout->flow;
  const struct shape *shape = &rings->group->shape;
  int early = flow->before + flow->after;
  if (has_points(rings->emitter))
    text_line(rings->text, "const int never_points = %s;",
              is_far(rings, plus(rings->arena, "start", -early), (int64_t)shape->length + early + flow->after));
  text_line(rings->text, "%s for (idx front = start - %d; front <= %s; front++) {",
            shape->unroll > 1 ? format(rings->arena, "_Pragma(\"unroll %d\")", shape->unroll) : "ST_ROLLED",
            flow->before + shape->prefetch, plus(rings->arena, "end", flow->after));
  if (has_points(rings->emitter))
    text_line(rings->text, "const int no_points = never_points || (%s);",
              is_far(rings, plane_at(rings, flow->after), flow->after + 1));
  emit_arrivals(rings);
  for (int pass = 0; pass < rings->group->count; pass++) emit_pass(rings, pass);
  emit_ageing(rings);
  text_line(rings->text, "}");
}

static void emit(struct emitter *emitter) {
  struct ring_layout layout = ring_layout_new(emitter->arena, emitter->group);
  struct rings rings = {emitter, emitter->arena, emitter->text, emitter->group, &layout, .march = layout.flow.axis};
  rings.profiles = ring_profiles_new(rings.arena, rings.group, &layout);
  emit_gpu_opening(emitter);
  if (shared_elements_of(emitter))
    text_line(rings.text, "ST_SHARED(shared, %" PRId64 ");", shared_elements_of(emitter));
  emit_location(&rings);
  emit_uniforms(emitter, "call.numbers[0]");
  declare_places(&rings);
  copy_profiles(&rings);
  emit_march(&rings);
  emit_gpu_closing(emitter);
}

const struct generator ring_generator = {.emit = emit};
