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

/* A thread's cells along x. All that they read at constant offsets is loaded first, in aligned vectors. */
struct lanes {
  struct table vectors; /* their numbers, by value and offsets */
  struct text loads;
  int lane, count;
};

static const char *read_in_lanes(const struct site *site, int value, const struct instruction *read,
                                 const char *const at[AXES]) {
  struct lanes *lanes = site->context;
  struct emitter *emitter = site->emitter;
  const struct view *view = &read->view;
  if (read->op != OP_FIELD || view->scale[0] != 1 || view->scale[1] != 1 || view->scale[2] != 1)
    return read_swept(site, value, read, at);
  int64_t vector = sweep_vector(emitter->group), along = lanes->lane + view->offset[0];
  int64_t key[] = {value, floor_divide(along, vector) * vector, view->offset[1], view->offset[2]};
  int number = table_get(&lanes->vectors, key, sizeof key);
  if (number < 0) {
    struct box offsets = {{key[1], key[2], key[3]}, {key[1], key[2], key[3]}};
    const char *first[AXES] = {plus(emitter->arena, "x", key[1]), at[1], at[2]};
    int tested = site->guards & ((key[1] != 0) | (key[2] != 0) << 1 | (key[3] != 0) << 2);
    table_put(&lanes->vectors, key, sizeof key, number = lanes->count++);
    text_line(&lanes->loads, "real vector%d[%d];", number, (int)vector);
    text_line(&lanes->loads, "ST_LOAD(%d, vector%d, ST_GLOBAL, &%s[%s%s]);", (int)vector, number,
              array_name(emitter, value), tested & 1 ? format(emitter->arena, "-%d & ", (int)vector) : "",
              tested_offset(emitter, first, tested, offsets));
  }
  return format(emitter->arena, "vector%d[%d]", number, (int)(along - key[1]));
}

static void deliver_to_lane(const struct site *site, int product, const char *name) {
  const struct lanes *lanes = site->context;
  int v = site->emitter->group->inputs + product;
  if (site->emitter->group->values.at[v].array < 0) deliver_swept(site, product, name);
  else text_line(site->emitter->text, "%s[%d] = %s;", value_name(site->emitter, v, "lanes"), lanes->lane, name);
}

/* The last vector of a row may end in its padding. */
static void emit_lanes(struct site site) {
  struct emitter *emitter = site.emitter;
  const struct group *group = emitter->group;
  struct text *text = emitter->text, bodies = text_new(emitter->arena);
  struct lanes lanes = {.vectors.arena = emitter->arena, .loads = text_new(emitter->arena)};
  const char *offset = array_offset(emitter, site.position);
  bodies.depth = lanes.loads.depth = text->depth;
  site.read = read_in_lanes;
  site.deliver = deliver_to_lane;
  site.context = &lanes;
  site.period = sweep_vector(group);
  emitter->text = &bodies;
  for (; lanes.lane < site.period; site.residue = ++lanes.lane) {
    site.position[0] = plus(emitter->arena, "x", lanes.lane);
    text_line(&bodies, "{");
    emit_body(&site);
    text_line(&bodies, "}");
  }
  emitter->text = text;
  text_append(text, lanes.loads.chars, lanes.loads.length);
  for (int v = group->inputs; v < group->values.count; v++)
    if (group->values.at[v].array >= 0) text_line(text, "real %s[%d];", value_name(emitter, v, "lanes"), site.period);
  text_append(text, bodies.chars, bodies.length);
  for (int v = group->inputs; v < group->values.count; v++)
    if (group->values.at[v].array >= 0)
      text_line(text, "ST_STORE(%d, &%s[%s], %s);", site.period, array_name(emitter, group->values.at[v].array), offset,
                value_name(emitter, v, "lanes"));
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
  if (sweep_vector(group) > 1) emit_lanes(site);
  else emit_body(&site);
  text_line(emitter->text, "}");
}

/* Where the arithmetic fills the instruction cache and tests are a trifle beside it, more forms would only
 * evict each other. */
static bool needs_one_form(const struct emitter *emitter) {
  enum { FILLING_OPERATIONS = 800, OPERATIONS_PER_TEST = 25 };
  const struct pass *pass = emitter->group->passes;
  int tests = pass->guarded.code.count - pass->plain.code.count + pass->taps.count;
  return !has_points(emitter) && !pass->loop && pass->cost > GREATER(FILLING_OPERATIONS, OPERATIONS_PER_TEST * tests);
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
              folded(emitter->arena, "%c0 + ST_THREAD / %d %% %d * %d", axis_letter(axis), faster, shape->threads[axis],
                     shape->cells[axis]));
  text_line(emitter->text, "const int layer = %s;", folded(emitter->arena, "ST_THREAD / %d", faster));
  emit_pass_comment(emitter, 0);
  if (needs_one_form(emitter)) emit_cells(emitter, ALL_AXES);
  else emit_forms(emitter);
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
