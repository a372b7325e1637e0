/* The GPU's sweep. A workgroup that is clear of walls, wraps and the box's ends runs code with no tests in it. */
#include "codelets/emit/data.h"
#include "codelets/gpu/frame.h"
#include "scheduler/strategies/gpu_sweep.h"

/* A test that the points up to `ends` lie in the launch's box. */
static const char *within_box(const struct emitter *emitter, const char *const ends[AXES]) {
  int slowest = slowest_axis(emitter->grid);
  const char *test = format(emitter->arena, "%s <= last", ends[slowest]);
  for (int axis = 0; axis < slowest; axis++)
    test = format(emitter->arena, "%s && %s <= %s", test, ends[axis], launch_end(emitter, axis));
  return test;
}

static void emit_cells(struct emitter *emitter, int guards) {
  const struct group *group = emitter->group;
  const struct shape *shape = &group->shape;
  struct site site = {emitter,
                      {"x", "y", "z"},
                      .guards = guards,
                      .read = read_swept,
                      .deliver = deliver_swept,
                      .is_far_from_points = guards != ALL_AXES};
  int slowest = slowest_axis(emitter->grid);
  text_line(emitter->text, "ST_UNROLL for (int cell = 0; cell < %d; cell++) {", shape->cells[slowest]);
  if (slowest)
    text_line(emitter->text, "const idx %c = %s;", axis_letter(slowest),
              folded(emitter->arena, "%c0 + layer * %d + cell", axis_letter(slowest), shape->cells[slowest]));
  else text_line(emitter->text, "const idx x = x0 + layer + cell * %d;", shape->threads[0]);
  if (guards) text_line(emitter->text, "if (!(%s)) break;", within_box(emitter, site.position));
  emit_body(&site);
  text_line(emitter->text, "}");
}

/* Nearly all workgroups that need tests need them only along x, where they are fewest to a row. */
static void emit_forms(struct emitter *emitter) {
  struct box untested = untested_box(emitter, 0);
  int slowest = slowest_axis(emitter->grid);
  const char *corners[AXES] = {0}, *ends[AXES] = {0}, *clear[2] = {"", ""}; /* along x, and along the other axes */
  for (int axis = 0; axis <= slowest; axis++) {
    const char *corner = corners[axis] = format(emitter->arena, "%c0", axis_letter(axis));
    ends[axis] = plus(emitter->arena, corner, emitter->kernel->needs.cover.core[axis] - 1);
    clear[axis > 0] = and_within(emitter->arena, clear[axis > 0], corner, ends[axis], &untested, axis);
  }
  clear[1] = and_far_from_points(emitter, clear[1], corners, emitter->kernel->needs.cover.core);
  text_line(emitter->text, "if (%s%s%s%s%s) {", clear[0], *clear[0] ? " && " : "", clear[1], *clear[1] ? " && " : "",
            within_box(emitter, ends));
  emit_cells(emitter, 0);
  if (*clear[0] && *clear[1] && !emitter->group->tallies && !box_is_empty(&untested)) {
    text_line(emitter->text, "} else if (%s) {", clear[1]);
    emit_cells(emitter, 1);
  }
  text_line(emitter->text, "} else {");
  emit_cells(emitter, ALL_AXES);
  text_line(emitter->text, "}");
}

/* In bands, the planes that a tile reads are still in the last cache when the tile above it comes. */
static void number_in_bands(const struct emitter *emitter, const char *numbers[AXES]) {
  int band = emitter->group->shape.own[BAND];
  text_line(emitter->text, "const unsigned row = tile / %s, per_band = %d * %s;", tiles_along(emitter, 0), band,
            tiles_along(emitter, 2));
  text_line(emitter->text, "const unsigned before = row / per_band * %d, rows = st_least(%d, %s - before);", band, band,
            tiles_along(emitter, 1));
  numbers[1] = "before + row % per_band % rows";
  numbers[2] = "row % per_band / rows";
}

static void emit_tile(struct emitter *emitter) {
  const struct shape *shape = &emitter->group->shape;
  int slowest = slowest_axis(emitter->grid), faster = 1;
  const char *numbers[AXES] = {0};
  number_tile(emitter, numbers);
  if (shape->own[BAND]) number_in_bands(emitter, numbers);
  emit_corner_at(emitter, numbers);
  for (int axis = 0; axis < slowest; faster *= shape->threads[axis++])
    text_line(emitter->text, "const idx %c = %s;", axis_letter(axis),
              folded(emitter->arena, "%c0 + ST_THREAD / %d %% %d", axis_letter(axis), faster, shape->threads[axis]));
  text_line(emitter->text, "const int layer = %s;", folded(emitter->arena, "ST_THREAD / %d", faster));
  emit_pass_comment(emitter, 0);
  emit_forms(emitter);
}

static void emit_gpu_sweep(struct emitter *emitter) {
  emit_gpu_opening(emitter);
  emit_uniforms(emitter, "call.numbers[0]");
  if (emitter->group->tallies) {
    text_line(emitter->text, "for (idx tile = ST_GROUP;; tile += call.launch.groups) {");
    emit_tile(emitter);
    text_line(emitter->text, "if (%c0 > last) break;", axis_letter(slowest_axis(emitter->grid)));
    text_line(emitter->text, "}");
  } else {
    text_line(emitter->text, "const unsigned tile = ST_GROUP;");
    emit_tile(emitter);
  }
  emit_gpu_closing(emitter);
}

const struct generator gpu_sweep_generator = {.emit = emit_gpu_sweep};
