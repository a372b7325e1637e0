/* The kernel of hexagons. A launch is one phase; a team takes a tile through it a pass at a time, each a small sweep.
 */
#include "codelets/emit/data.h"
#include "codelets/gpu/frame.h"
#include "codelets/gpu/team.h"
#include "scheduler/strategies/hexagons.h"

enum { ROW_STEP = 32, SHORT_ROW = 128 };

static const char *read_array(const struct site *site, int value, const struct instruction *read,
                              const char *const at[AXES]) {
  const struct hexagon_plan *plan = site->context;
  return read_swept(site, plan->array[value], read, at);
}

static void emit_point(struct emitter *emitter, struct hexagon_plan *plan, int p, int guards) {
  const struct group *group = emitter->group;
  struct site site = {emitter, {"x", "y", "z"}, p, guards, read_array, .context = plan, .is_far_from_points = !guards};
  const char **products = emit_body(&site);
  for (int i = 0; i < group->passes[p].products.count; i++) {
    int v = group->first_product[p] + i;
    const char *counts = "along >= first && along <= last";
    for (int axis = 0; axis < emitter->grid->dimensions; axis++)
      counts =
          and_within(emitter->arena, counts, site.position[axis], site.position[axis], &group->values.at[v].box, axis);
    emit_gpu_product(
        &site, v,
        format(emitter->arena, "%s[%s]", array_name(emitter, plan->array[v]), array_offset(emitter, site.position)),
        products[i], counts);
  }
}

/* Opens a loop over the team's points from `lo` to `hi` along the slowest axis. Warps start on whole cache lines. */
static void open_points(const struct emitter *emitter, const struct box *box) {
  const struct shape *shape = &emitter->group->shape;
  int slowest = slowest_axis(emitter->grid);
  int64_t step = box_size(box, 0) < SHORT_ROW ? 1 : ROW_STEP, start = floor_divide(box->lo[0], step) * step;
  int64_t pitch = round_up(box->hi[0] + 1 - start, step), layer = !slowest       ? 1
                                                                  : slowest == 1 ? pitch
                                                                                 : pitch * box_size(box, 1);
  text_line(emitter->text, "const idx start = %s, count = %s;",
            folded(emitter->arena, "lo & -%d", slowest ? 1 : ROW_STEP),
            folded(emitter->arena, "(hi - start + 1) * %" PRId64, layer));
  text_line(emitter->text, "for (idx n = member * %d + ST_THREAD; n < count; n += %d) {", shape->threads[0],
            shape->threads[0] * shape->team);
  text_line(emitter->text, "const idx along = %s;", folded(emitter->arena, "start + n / %" PRId64, layer));
  if (slowest)
    text_line(emitter->text, "const idx x = %s;", folded(emitter->arena, "%" PRId64 " + n %% %" PRId64, start, pitch));
  if (slowest == 2)
    text_line(emitter->text, "const idx y = %s;",
              folded(emitter->arena, "%" PRId64 " + n %% %" PRId64 " / %" PRId64, box->lo[1], layer, pitch));
  text_line(emitter->text, "if (!(%s)) continue;",
            slowest ? and_within(emitter->arena, "", "x", "x", box, 0) : "along >= lo");
  if (wraps(emitter->group->placement, slowest))
    text_line(emitter->text, "const idx %c = st_wrap(along, CELLS_%c);", axis_letter(slowest), 'X' + slowest);
  else text_line(emitter->text, "const idx %c = along;", axis_letter(slowest));
}

static void emit_pass(struct emitter *emitter, struct hexagon_plan *plan, int p) {
  const struct group *group = emitter->group;
  const struct box *box = &group->passes[p].box, untested = untested_box(emitter, p);
  int slowest = slowest_axis(emitter->grid), band = p / group->shape.own[HEIGHT];
  const char *from = plus(emitter->arena, "first", group->need[p].lo[slowest]),
             *to = plus(emitter->arena, "last", group->need[p].hi[slowest]), *clear = "";
  if (!emitter->grid->periodic[slowest]) {
    from = format(emitter->arena, "st_most(%s, %" PRId64 ")", from, box->lo[slowest]);
    to = format(emitter->arena, "st_least(%s, %" PRId64 ")", to, box->hi[slowest]);
  }
  emit_pass_comment(emitter, p);
  text_line(emitter->text, "if (phase == %d || phase == %d) {", band, band + 1);
  text_line(emitter->text, "const idx inset = phase == %d ? %" PRId64 " : %" PRId64 ";", band, plan->inset[p],
            -plan->inset[p]);
  text_line(emitter->text, "const idx lo = st_most(side + inset, %s), hi = st_least(side + %d - inset, %s);", from,
            group->shape.length - 1, to);
  open_points(emitter, box);
  const char *point[AXES] = {0};
  for (int axis = 0; axis <= slowest; axis++) {
    point[axis] = format(emitter->arena, "%c", axis_letter(axis));
    clear = and_within(emitter->arena, clear, point[axis], point[axis], &untested, axis);
  }
  clear = and_far_from_points(emitter, clear, point, (int64_t[]){1, 1, 1});
  text_line(emitter->text, "if (%s) {", or_true(clear));
  emit_point(emitter, plan, p, 0);
  text_line(emitter->text, "} else {");
  emit_point(emitter, plan, p, ALL_AXES);
  text_line(emitter->text, "}");
  text_line(emitter->text, "}");
  if (p + 1 < group->count) emit_barrier(emitter, THROUGH_ARRAYS);
  text_line(emitter->text, "}");
}

static void emit_gpu_hexagons(struct emitter *emitter) {
  const struct group *group = emitter->group;
  struct hexagon_plan plan = hexagon_plan_new(emitter->arena, group);
  int slowest = slowest_axis(emitter->grid);

  emit_gpu_opening(emitter);
  emit_uniforms(emitter, "call.numbers[0]");
  text_line(emitter->text, "const int phase = call.launch.phase;");
  open_team(emitter, false);
  text_line(emitter->text, "const long far = %s + (2L * tile + phase %% 2) * %d;",
            plus(emitter->arena, "first", group->reach.lo[slowest] - plan.slant), group->shape.length);
  text_line(emitter->text, "if (far > %s) break;", plus(emitter->arena, "last", group->reach.hi[slowest] + plan.slant));
  text_line(emitter->text, "const idx side = (idx)far;");
  for (int p = 0; p < group->count; p++) emit_pass(emitter, &plan, p);
  close_team(emitter);
  emit_gpu_closing(emitter);
}

const struct generator hexagon_generator = {.emit = emit_gpu_hexagons};
