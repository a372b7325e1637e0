/* Tridiagonal elimination, with the arithmetic that runtime/device/tridiagonal.c explains. On the CPU, what a thread
 * would keep in a register is an array with an element for each lane. */
#include "codelets/cpu/emit.h"
#include "codelets/gpu/frame.h"
#include "pipelines/graph/system.h"
#include "scheduler/strategies/columns.h"

#include <string.h>

struct columns {
  struct emitter *emitter;
  const struct group *group;
  struct box box;
  int axis, lane;
  bool is_ring, gpu;
  const char *index; /* along a line */
  const char *f;     /* the ending of a maths function */
  /* Where a point's results wait for the way back. */
  const char *solution, *upper, *border;
};

static const struct group_value *diagonal_value(const struct columns *columns, enum diagonal diagonal) {
  const struct group *group = columns->group;
  return &group->values.at[group_find_value(group, group->stages->program->results.at[diagonal].node)];
}

/* A line of code in which @ follows each variable that a lane has its own of, and $ each maths function. */
static void emit_for_lane(const struct columns *columns, const char *code) {
  struct text line = text_new(columns->emitter->arena);
  for (; *code; code++)
    if (*code == '@') text_print(&line, "%s", columns->gpu ? "" : "[n]");
    else if (*code == '$') text_print(&line, "%s", columns->f);
    else text_append(&line, code, 1);
  if (*line.chars == '}') text_line(columns->emitter->text, "}%s", line.chars + 1);
  else text_line(columns->emitter->text, "%s", line.chars);
}

#define LANE_LINE(columns, ...) emit_for_lane(columns, format((columns)->emitter->arena, __VA_ARGS__))

static const char *real_number(const struct columns *columns, double value) {
  bool single = columns->group->grid->single;
  return number_literal(columns->emitter->arena, single ? (float)value : value, single);
}

static void emit_ring_step(const struct columns *columns) {
  const char *faint = real_number(columns, FAINTEST_COUPLING);
  LANE_LINE(columns, "const real border_next = -a * border@ * inverse, far_next = -far_upper@ * upper@;");
  LANE_LINE(columns, "%s = border@ = fabs$(border_next) < %s ? 0 : border_next;", columns->border, faint);
  LANE_LINE(columns, "far_right@ = fma$(-far_upper@, right@, far_right@);");
  LANE_LINE(columns, "far_border@ = fma$(-far_upper@, border@, far_border@);");
  LANE_LINE(columns, "far_upper@ = fabs$(far_next) < %s ? 0 : far_next;", faint);
  LANE_LINE(columns, "doubt@ = fabs$(border@) + fabs$(far_upper@) <= %d ? doubt@ : 1;", MOST_PIVOT_GROWTH);
}

static void emit_step(const struct columns *columns, int guards) {
  const struct group *group = columns->group;
  struct site site = {columns->emitter, {"x", "y", "z"}, .guards = guards, .read = read_swept};
  for (int v = group->inputs; v < group->values.count; v++)
    if (group->values.at[v].tally >= 0) site.skipped = only_product(v - group->inputs);
  const char **products = emit_body(&site);
  for (int d = 0; d < DIAGONALS; d++)
    LANE_LINE(columns, "real %c = %s;", 'a' + d,
              products[diagonal_value(columns, d) - group->values.at - group->inputs]);
  if (columns->is_ring) {
    LANE_LINE(columns, "const int closes = %s == %" PRId64 ";", columns->index, columns->box.hi[columns->axis]);
    LANE_LINE(columns, "b = closes ? fma$(-c, far_upper@ + far_border@, b) : b;");
    LANE_LINE(columns, "d = closes ? fma$(-c, far_right@, d) : d;");
    LANE_LINE(columns, "upper@ = closes ? upper@ + border@ : upper@;");
  }
  LANE_LINE(columns, "const real pivot = fma$(-a, upper@, b), inverse = 1 / pivot;");
  LANE_LINE(columns, "%s = upper@ = c * inverse;", columns->upper);
  LANE_LINE(columns, "%s = right@ = fma$(-a, right@, d) * inverse;", columns->solution);
  LANE_LINE(columns,
            "doubt@ = (fabs$(pivot) > %s * fabs$(b)) & (fabs$(pivot) <= %d * fabs$(b)) & (right@ - right@ == 0) ? "
            "doubt@ : 1;",
            real_number(columns, least_pivot(group->grid->single, box_size(&columns->box, columns->axis))),
            MOST_PIVOT_GROWTH);
  if (columns->is_ring) emit_ring_step(columns);
}

static void emit_back_step(const struct columns *columns) {
  const char *known =
      !columns->is_ring ? columns->solution
                        : format(columns->emitter->arena, "fma$(-%s, border@, %s)", columns->border, columns->solution);
  LANE_LINE(columns, "%s = right@ = fma$(-%s, right@, %s);", columns->solution, columns->upper, known);
}

static void emit_first_values(const struct columns *columns) {
  LANE_LINE(columns, "upper@ = right@ = 0;");
  if (columns->is_ring) LANE_LINE(columns, "border@ = far_upper@ = -1, far_right@ = far_border@ = 0;");
}

static void open_line(const struct columns *columns, bool is_back) {
  int64_t lo = columns->box.lo[columns->axis], hi = columns->box.hi[columns->axis];
  const char *index = columns->index;
  LANE_LINE(columns, "for (idx %s = %" PRId64 "; %s %s %" PRId64 "; %s%s) {", index, is_back ? hi - 1 : lo, index,
            is_back ? ">=" : "<=", is_back ? lo : hi, index, is_back ? "--" : "++");
}

/* A test that the point lies in a box along some axes. */
static const char *within(const struct columns *columns, const struct box *box, int axes) {
  const char *test = "";
  for (int axis = 0; axis < columns->group->grid->dimensions; axis++)
    if (axes >> axis & 1)
      test = and_within(columns->emitter->arena, test, POINT_NAMES[axis], POINT_NAMES[axis], box, axis);
  return or_true(test);
}

static const char *own_element(const struct columns *columns, enum diagonal diagonal) {
  return format(columns->emitter->arena, "%s[%s]",
                array_name(columns->emitter, diagonal_value(columns, diagonal)->array),
                array_offset(columns->emitter, POINT_NAMES));
}

static void emit_on_gpu(struct columns *columns) {
  struct emitter *emitter = columns->emitter;
  struct box untested = untested_box(emitter, 0);
  columns->upper = own_element(columns, DIAGONAL_UPPER);
  columns->border = own_element(columns, DIAGONAL_LOWER);
  emit_gpu_opening(emitter);
  emit_uniforms(emitter, "call.numbers[0]");
  text_line(emitter->text, "const unsigned tile = ST_GROUP;");
  emit_tile_corner(emitter);
  for (int axis = 0; axis < emitter->grid->dimensions; axis++)
    if (axis != columns->axis)
      LANE_LINE(columns, "const idx %c = %c0%s;", axis_letter(axis), axis_letter(axis),
                axis == columns->lane ? " + ST_THREAD" : "");
  LANE_LINE(columns, "real doubt = 0, upper, right%s;",
            columns->is_ring ? ", border, far_upper, far_right, far_border" : "");
  LANE_LINE(columns, "if (%s <= %s && %s) {", POINT_NAMES[columns->lane], launch_end(emitter, columns->lane),
            within(columns, &columns->box, ~(1 << columns->axis)));
  emit_first_values(columns);
  open_line(columns, false);
  LANE_LINE(columns, "if (%s) {", within(columns, &untested, ALL_AXES));
  emit_step(columns, 0);
  LANE_LINE(columns, "} else {");
  emit_step(columns, ALL_AXES);
  for (int i = 0; i < 2; i++) LANE_LINE(columns, "}");
  if (columns->is_ring) LANE_LINE(columns, "border = right;");
  open_line(columns, true);
  emit_back_step(columns);
  for (int i = 0; i < 2; i++) LANE_LINE(columns, "}");
  LANE_LINE(columns, "%s = st_key(doubt);", emitter->names.totals[0]);
  emit_gpu_closing(emitter);
}

static void open_lanes(const struct columns *columns, const char *from, const char *to) {
  LANE_LINE(columns, "ST_SIMD for (idx n = %s; n <= %s; n++) {", from, to);
  LANE_LINE(columns, "const idx %s = first + n;", POINT_NAMES[columns->lane]);
}

/* The lanes from `from` to `to` feel no wall. */
static void emit_lanes_down(const struct columns *columns) {
  struct box untested = untested_box(columns->emitter, 0);
  int64_t lo = GREATER(untested.lo[columns->lane], columns->box.lo[columns->lane]),
          hi = LESSER(untested.hi[columns->lane], columns->box.hi[columns->lane]);
  if (lo > hi) hi = (lo = 0) - 1;
  LANE_LINE(columns,
            "const idx from = st_most(%" PRId64 " - first, 0), to = %s ? st_least(%" PRId64 " - first, last) : -1;", lo,
            box_is_empty(&untested) ? "0" : within(columns, &untested, ~(1 << columns->lane)), hi);
  open_lanes(columns, "from", "to");
  emit_step(columns, 0);
  LANE_LINE(columns, "}");
  LANE_LINE(columns, "for (idx n = 0; n <= last; n++) {");
  LANE_LINE(columns, "if (n == from && from <= to && (n = to + 1) > last) break;");
  LANE_LINE(columns, "const idx %s = first + n;", POINT_NAMES[columns->lane]);
  emit_step(columns, ALL_AXES);
  LANE_LINE(columns, "}");
}

static void emit_strip(const struct columns *columns) {
  open_lanes(columns, "0", "last");
  emit_first_values(columns);
  LANE_LINE(columns, "}");
  open_line(columns, false);
  emit_lanes_down(columns);
  LANE_LINE(columns, "}");
  if (columns->is_ring) LANE_LINE(columns, "memcpy(border, right, sizeof border);");
  open_line(columns, true);
  open_lanes(columns, "0", "last");
  emit_back_step(columns);
  for (int i = 0; i < 2; i++) LANE_LINE(columns, "}");
}

static void open_launch_loop(const struct columns *columns, const char *name, int axis, int step) {
  LANE_LINE(columns, "const idx end_%s = st_least(call->hi[%d], %" PRId64 ");", name, axis, columns->box.hi[axis]);
  LANE_LINE(columns, "for (idx %s = st_most(call->lo[%d], %" PRId64 "); %s <= end_%s; %s += %d) {", name, axis,
            columns->box.lo[axis], name, name, name, step);
}

static void emit_on_cpu(struct columns *columns) {
  struct emitter *emitter = columns->emitter;
  int lanes = column_lanes(columns->group), other = AXES - columns->axis - columns->lane;
  const char *place = format(emitter->arena, "[(%s) * %d + n]",
                             plus(emitter->arena, columns->index, -columns->box.lo[columns->axis]), lanes);
  columns->upper = format(emitter->arena, "uppers%s", place);
  columns->border = format(emitter->arena, "borders%s", place);
  emit_cpu_opening(emitter);
  for (int v = 0; v < columns->group->values.count; v++) emit_cpu_array(emitter, &columns->group->values.at[v]);
  LANE_LINE(columns, "real *restrict const uppers = (real *)scratch, *restrict const borders = uppers + %" PRId64 ";",
            lanes * box_size(&columns->box, columns->axis));
  LANE_LINE(columns, "double doubt[%d] = {0};", lanes);
  LANE_LINE(columns, "typedef real lanes[%d];", lanes);
  LANE_LINE(columns, "lanes upper, right%s;", columns->is_ring ? ", border, far_upper, far_right, far_border" : "");
  open_launch_loop(columns, POINT_NAMES[other], other, 1);
  open_launch_loop(columns, "first", columns->lane, lanes);
  LANE_LINE(columns, "const idx last = st_least(end_first - first, %d);", lanes - 1);
  emit_strip(columns);
  for (int i = 0; i < 2; i++) LANE_LINE(columns, "}");
  LANE_LINE(columns, "st_tally_largest(tallies, doubt, %d);", lanes);
  LANE_LINE(columns, "return 0;");
  LANE_LINE(columns, "}");
}

static void emit(struct emitter *emitter) {
  const struct group *group = emitter->group;
  int axis = line_axis(group);
  struct columns columns = {emitter,
                            group,
                            group->stages->program->results.at->box,
                            axis,
                            lane_axis(group),
                            group->grid->periodic[axis],
                            group->machine->gpu,
                            POINT_NAMES[axis],
                            .f = group->grid->single ? "f" : ""};
  columns.solution = own_element(&columns, DIAGONAL_RIGHT);
  (columns.gpu ? emit_on_gpu : emit_on_cpu)(&columns);
}

const struct generator column_generator = {.emit = emit};
