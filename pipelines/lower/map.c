/* Sorts a map's axes into stretched and bent ones, and makes the lines of the first kind. */
#include "pipelines/lower/map.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_LINE = 1 << 28 };

void refuse_fold(const struct map *map, int axes, const int64_t cell[AXES]) {
  struct text place = text_new(map->scratch);
  int64_t centre[AXES] = {2 * cell[0] + 1, 2 * cell[1] + 1, 2 * cell[2] + 1};
  for (int axis = 0; axis < AXES; axis++)
    if (!(axes >> axis & 1)) centre[axis] = 0;
    else centre[axis] = LESSER(centre[axis], 2 * map->lowering->graph->domain.cells[axis] - 1);
  for (int axis = 0; axis < AXES; axis++)
    if (axes >> axis & 1)
      text_print(&place, "%s%c = %" PRId64 " (%c = %g)", place.length ? ", " : "", 'i' + axis, centre[axis] / 2,
                 axis_letter(axis), map_value(&map->entries[axis], centre));
  setting_fail(map->setting, "the map folds%s: the volume vanishes or changes sign at the cell %s",
               map->lowering->order > 2 ? ", or is too rough for this order" : "", place.chars);
}

/* Continues the polynomial through the nearest vertices, and returns whether that goes on outward for a while. */
static bool continue_line(double *end, int outward, int degree, int order) {
  bool is_steady = true;
  for (ptrdiff_t depth = 1; depth <= LINE_MARGIN; depth++) {
    double *ghost = &end[outward * depth];
    *ghost = *end;
    for (ptrdiff_t k = 1; k <= degree; k++)
      *ghost += lagrange_weight(degree, (int)k, (double)-depth / 2) * (end[-2 * k * outward] - *end);
    is_steady &= depth > 2L * order || (*ghost - ghost[-outward]) / (*end - end[-outward]) > 0.1;
  }
  return is_steady;
}

/* A ghost lies at its mirror's image, unless the closure asks for a smooth line. */
static void extend_line(const struct lowering *lowering, int axis, double *line) {
  int64_t cells = lowering->graph->domain.cells[axis];
  double *last = line + 2 * cells;
  bool periodic = lowering->graph->domain.periodic[axis];
  for (int depth = 1; depth <= LINE_MARGIN; depth++) {
    line[-depth] = periodic ? last[-depth] - (*last - *line) : 2 * *line - line[depth];
    last[depth] = periodic ? line[depth] + (*last - *line) : 2 * *last - last[-depth];
  }
  for (int side = 0; side < 2 && !periodic && geometry_of(lowering)->is_accurate; side++) {
    if (is_pole_position(lowering, axis, side ? *last : *line, *last - *line)) continue;
    int degree = (int)LESSER(lowering->order + 1, cells);
    while (!continue_line(side ? last : line, side ? 1 : -1, degree, lowering->order) && degree > 1) degree--;
  }
}

static void check_line(const struct map *map, int axis, const double *line) {
  const struct grid *domain = &map->lowering->graph->domain;
  int order = map->lowering->order;
  double direction = line[1] > line[0] ? 1 : -1;
  for (int64_t s = 0; s < 2 * domain->cells[axis]; s++) {
    double central = 0, staggered = 0;
    for (int64_t m = 1; m <= order / 2; m++) {
      central += first_difference_weight(order, (int)m) * (line[s + 2 * m] - line[s - 2 * m]);
      staggered += staggered_difference_weight(order, (int)m) * (line[s + 2 * m - 1] - line[s - 2 * m + 1]);
    }
    int64_t cell[AXES] = {0};
    cell[axis] = s / 2;
    if (!(direction * (line[s + 1] - line[s]) > 0 && direction * central > 0 && direction * staggered > 0))
      refuse_fold(map, 1 << axis, cell);
  }
}

static void read_line(const struct map *map, int axis) {
  struct lowering *lowering = map->lowering;
  int64_t cells = lowering->graph->domain.cells[axis], point[AXES] = {0};
  if (cells > LONGEST_LINE) setting_fail(map->entries[axis].setting, "a stretched axis has at most 2^28 cells");
  int rows = (int)(2 * (cells + LINE_MARGIN) + 1);
  double *line = NEW(lowering->arena, double, rows) + LINE_MARGIN, least = INFINITY;
  for (; point[axis] <= 2 * cells; point[axis]++) line[point[axis]] = map_value(&map->entries[axis], point);
  extend_line(lowering, axis, line);
  check_line(map, axis, line);
  for (int64_t i = 0; i < cells; i++) least = fmin(least, fabs(line[2 * i + 2] - line[2 * i]));
  lowering->graph->lines[axis] = graph_add_data(lowering->graph, line - LINE_MARGIN, rows, 1);
  lowering->least_width[axis] = build_parameter(lowering->graph, least);
}

void read_map(struct lowering *lowering, struct setting *setting) {
  static const char *const letters[AXES + 1] = {"", "x", "x y", "x y z"};
  struct geometry *geometry = &lowering->pipeline->geometry;
  int dimensions = lowering->graph->domain.dimensions;
  struct map map = {.lowering = lowering, arena_child(lowering->arena), setting};
  setting_expect_group(setting, letters[dimensions]);
  for (int axis = 0; axis < dimensions; axis++) {
    map.entries[axis] = read_map_entry(&map, axis);
    int uses = map.entries[axis].uses;
    if (!(uses & ~(1 << axis))) continue;
    geometry->bent |= uses | 1 << axis;
    if (geometry->coordinates)
      setting_fail(map.entries[axis].setting, "this uses another axis, but with `coordinates` a map may only stretch");
    if (lowering->staggered)
      setting_fail(map.entries[axis].setting,
                   "this uses another axis, and on a bent grid all values lie at the grid's "
                   "own points: no field or task has a `location`, and there is no face_grad");
  }
  for (int axis = 0; axis < dimensions; axis++)
    if (map.entries[axis].setting && !is_bent(lowering, axis)) read_line(&map, axis);
  if (geometry->bent) read_bent_points(&map);
  arena_clear(map.scratch);
}
