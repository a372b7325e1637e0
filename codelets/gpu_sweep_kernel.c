/* The GPU's sweep. A workgroup that is clear of walls, wraps and the box's ends runs code with no tests in it. */
#include "codelets/emit.h"

static const char *read_memory(const struct site *site, int value, const struct instruction *read,
                               const char *const at[AXES]) {
  return format(site->emitter->arena, "a%d[%s]", value, swept_offset(site, read, at));
}

/* A test that the points up to `ends` lie in the launch's box. */
static const char *within_box(const struct emitter *emitter, const char *const ends[AXES]) {
  int slowest = slowest_axis(emitter->domain);
  const char *test = format(emitter->arena, "%s <= last", ends[slowest]);
  for (int axis = 0; axis < slowest; axis++)
    test = format(emitter->arena, "%s && %s <= %s", test, ends[axis], launch_end(emitter, axis));
  return test;
}

static void emit_cells(struct emitter *emitter, bool guarded) {
  const struct group *group = emitter->group;
  const struct shape *shape = &group->shape;
  struct site site = {emitter, {"x", "y", "z"}, .guards = guarded ? ALL_AXES : 0, .read = read_memory};
  int slowest = slowest_axis(emitter->domain);
  text_line(emitter->text, "ST_UNROLL for (int cell = 0; cell < %d; cell++) {", shape->cells[slowest]);
  if (slowest)
    text_line(emitter->text, "const idx %c = %c0 + layer * %d + cell;", axis_letter(slowest), axis_letter(slowest),
              shape->cells[slowest]);
  else text_line(emitter->text, "const idx x = x0 + layer + cell * %d;", shape->threads[0]);
  if (guarded) text_line(emitter->text, "if (!(%s)) break;", within_box(emitter, site.position));
  const char **products = emit_body(&site);
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    const char *product = products[v - group->inputs];
    if (value->tally >= 0) text_line(emitter->text, "double term%d = %s;", v, gpu_term(&site, value, product, ""));
    if (value->tally >= 0) emit_gpu_terms(emitter, value, format(emitter->arena, "&term%d", v), 1);
    else text_line(emitter->text, "a%d[%s] = %s;", value->array, array_offset(emitter, site.position, 0), product);
  }
  text_line(emitter->text, "}");
}

static void emit_tile(struct emitter *emitter) {
  const struct shape *shape = &emitter->group->shape;
  struct box untested = untested_box(emitter, 0);
  int slowest = slowest_axis(emitter->domain), faster = 1;
  const char *ends[AXES] = {0}, *clear = "";
  emit_tile_corner(emitter);
  for (int axis = 0; axis <= slowest; faster *= shape->threads[axis++]) {
    char letter = axis_letter(axis);
    const char *corner = format(emitter->arena, "%c0", letter);
    if (axis < slowest)
      text_line(emitter->text, "const idx %c = %c0 + ST_THREAD / %d %% %d;", letter, letter, faster,
                shape->threads[axis]);
    else text_line(emitter->text, "const int layer = ST_THREAD / %d;", faster);
    ends[axis] = plus(emitter->arena, corner, emitter->kernel->tiling.core[axis] - 1);
    clear = and_within(emitter->arena, clear, corner, ends[axis], &untested, axis);
  }
  emit_pass_comment(emitter, 0);
  text_line(emitter->text, "if (%s%s%s) {", clear, *clear ? " && " : "", within_box(emitter, ends));
  emit_cells(emitter, false);
  text_line(emitter->text, "} else {");
  emit_cells(emitter, true);
  text_line(emitter->text, "}");
}

void emit_gpu_sweep(struct emitter *emitter) {
  emit_gpu_opening(emitter);
  emit_uniforms(emitter, "call.numbers[0]");
  if (emitter->group->tallies) {
    text_line(emitter->text, "for (idx tile = ST_GROUP;; tile += call.launch.groups) {");
    emit_tile(emitter);
    text_line(emitter->text, "if (%c0 > last) break;", axis_letter(slowest_axis(emitter->domain)));
    text_line(emitter->text, "}");
  } else {
    text_line(emitter->text, "const unsigned tile = ST_GROUP;");
    emit_tile(emitter);
  }
  emit_gpu_closing(emitter);
}
