#include "pipelines/lower/places.h"

#include "pipelines/lower/bent.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/mesh.h"

#include <math.h>
#include <string.h>

enum { MOST_ITERATIONS = 200 };

static double half_step(const struct lowering *lowering) { return lowering->pipeline->location ? 0 : 0.5; }

/* Any number of turns along a periodic axis. */
static double point_position(const struct lowering *lowering, const int64_t point[AXES], int c) {
  const struct geometry *geometry = geometry_of(lowering);
  const struct grid *domain = &lowering->graph->domain;
  const double *at =
      lowering->graph->data.at[geometry->points[c] - 1].at + layout_offset(&geometry->point_layout, (int64_t[AXES]){0});
  int64_t offset = 0;
  double translation = 0;
  FOR_BENT_AXES(axis, lowering) {
    int64_t cells = domain->cells[axis], stride = geometry->point_layout.stride[axis];
    int64_t turns = domain->periodic[axis] ? floor_divide(point[axis], cells) : 0;
    offset += (point[axis] - turns * cells) * stride;
    translation += (double)turns * (at[cells * stride] - at[0]);
  }
  return at[offset] + translation;
}

/* The position at a place, less the wanted one, and by axis its slopes. */
static void linearise(const struct lowering *lowering, const double place[AXES], const double wanted[AXES],
                      double miss[AXES], double slopes[AXES][AXES]) {
  struct box around = {{0}, {0}}, own = grid_box(&lowering->graph->domain, lowering->pipeline->location);
  double fractions[AXES] = {0};
  for (int axis = 0; axis < AXES; axis++) slopes[axis][axis] = !is_bent(lowering, axis);
  FOR_BENT_AXES(axis, lowering) {
    int64_t below = (int64_t)floor(place[axis] - half_step(lowering));
    if (!lowering->graph->domain.periodic[axis]) below = GREATER(LESSER(below, own.hi[axis] - 1), 0);
    around.hi[axis] = 1 + (around.lo[axis] = below);
    fractions[axis] = place[axis] - half_step(lowering) - (double)below;
  }
  FOR_POINTS(point, around) FOR_BENT_AXES(c, lowering) {
      double weights[AXES], position = point_position(lowering, point, c) - wanted[c];
      for (int axis = 0; axis < AXES; axis++)
        weights[axis] = point[axis] > around.lo[axis] ? fractions[axis] : 1 - fractions[axis];
      miss[c] += weights[0] * weights[1] * weights[2] * position;
      FOR_BENT_AXES(axis, lowering)
      slopes[axis][c] += (point[axis] > around.lo[axis] ? position : -position) * weights[(axis + 1) % AXES] *
                         weights[(axis + 2) % AXES];
    }
}

/* One of Newton's, by Cramer's rule. Returns its size, in cells. */
static double take_step(const struct lowering *lowering, const double position[AXES], double place[AXES]) {
  double miss[AXES] = {0}, slopes[AXES][AXES] = {{0}}, steps[AXES] = {0}, size = 0, excess = 1;
  linearise(lowering, place, position, miss, slopes);
  FOR_BENT_AXES(axis, lowering) {
    double rows[AXES][AXES];
    memcpy(rows, slopes, sizeof rows);
    memcpy(rows[axis], miss, sizeof miss);
    steps[axis] = determinant(rows) / determinant(slopes);
    size += fabs(steps[axis]);
    excess = fmax(excess, fabs(steps[axis]) / (1 + (double)lowering->graph->domain.cells[axis] / 8));
  }
  if (isfinite(size)) FOR_BENT_AXES(axis, lowering) place[axis] -= steps[axis] / excess;
  return size;
}

/* A curved wall bulges beyond the straight lines between the points, hence the half cell's grace. */
static bool converges(const struct lowering *lowering, const double position[AXES], double place[AXES]) {
  double size = 1;
  for (int i = 0; i < MOST_ITERATIONS && size > 1e-7; i++) size = take_step(lowering, position, place);
  bool is_inside = size <= 1e-7;
  FOR_BENT_AXES(axis, lowering)
  is_inside &= lowering->graph->domain.periodic[axis] ||
               (place[axis] > -0.5 && place[axis] < (double)lowering->graph->domain.cells[axis] + 0.5);
  return is_inside;
}

static void start_at_nearest(const struct lowering *lowering, const double position[AXES], double place[AXES]) {
  struct box points = box_overlap(grid_box(&lowering->graph->domain, lowering->pipeline->location),
                                  geometry_of(lowering)->point_layout.box);
  double least = INFINITY;
  FOR_POINTS(point, points) {
    double square = 0;
    FOR_BENT_AXES(c, lowering) square += pow(point_position(lowering, point, c) - position[c], 2);
    if (square >= least) continue;
    least = square;
    FOR_BENT_AXES(axis, lowering) place[axis] = (double)point[axis] + half_step(lowering);
  }
}

bool find_place(const struct lowering *lowering, const double position[AXES], double place[AXES]) {
  if (lowering->mesh) {
    mesh_index_cells(lowering->arena, lowering->mesh);
    return mesh_find_cell(lowering->mesh, (struct vector2){position[0], position[1]});
  }
  if (!geometry_of(lowering)->bent || converges(lowering, position, place)) return true;
  start_at_nearest(lowering, position, place);
  return converges(lowering, position, place);
}

/* The last point's place is the guess for the next. */
void expect_inside(const struct lowering *lowering, struct rows positions, const struct setting *setting) {
  double place[AXES] = {0};
  for (int i = 0; i < positions.count; i++)
    if (!find_place(lowering, &positions.at[(size_t)i * position_axes(&lowering->graph->domain)], place))
      setting_fail(setting, "point %d, counted from 0, lies outside the %s", i, lowering->mesh ? "mesh" : "grid");
}

int places_of(struct lowering *lowering, struct rows positions) {
  const struct pipeline *pipeline = lowering->pipeline;
  size_t dimensions = position_axes(&lowering->graph->domain), count = positions.count;
  double *places = NEW(lowering->arena, double, count *dimensions), place[AXES] = {0};
  for (size_t i = 0; i < count; i++) {
    const double *position = &positions.at[i * dimensions];
    find_place(lowering, position, place);
    for (int axis = 0; axis < (int)dimensions; axis++)
      places[axis * count + i] = is_bent(lowering, axis) ? place[axis]
                                 : is_stretched(lowering, axis) || needs_search(lowering, axis)
                                     ? position[axis]
                                     : (position[axis] - pipeline->lower[axis]) / pipeline->spacing[axis];
  }
  return graph_add_data(lowering->graph, places, positions.count, (int)dimensions);
}

/* A table of places, by the distance from the line's start. */
static int place_table(struct lowering *lowering, int axis, bool on_vertices) {
  struct graph *graph = lowering->graph;
  char key[] = {axis_letter(axis), on_vertices ? 'v' : 'c'};
  int data = table_get(&lowering->read_data, key, sizeof key), rows = (int)(2 * graph->domain.cells[axis] + 1);
  if (data >= 0) return data;
  const double *line = line_of(graph, axis), cells = (double)graph->domain.cells[axis];
  double *numbers = NEW(lowering->arena, double, 2 * (size_t)rows);
  for (int s = 0; s < rows; s++) {
    double place = place_on_line(graph, axis, on_vertices, line[s]);
    numbers[s] = fabs(line[s] - line[0]);
    numbers[rows + s] = place + (graph->domain.periodic[axis] ? cells * round((s / 2.0 - place) / cells) : 0);
  }
  data = graph_add_data(graph, numbers, rows, 2);
  table_put(&lowering->read_data, key, sizeof key, data);
  return data;
}

int moving_place(struct lowering *lowering, int axis, int position, int half) {
  struct graph *graph = lowering->graph;
  int start = wall_coordinate(lowering, axis, axis, 0), distance = build_subtract(graph, position, start), places[2];
  if (graph->domain.periodic[axis])
    distance =
        build_op(graph, OP_MOD, distance, build_subtract(graph, wall_coordinate(lowering, axis, axis, 1), start), 0);
  distance = build_times(graph, line_direction(graph, axis), distance);
  for (int i = 0; i < 2; i++) places[i] = build_on_data(graph, OP_TABLE, place_table(lowering, axis, i), distance);
  return build_op(graph, OP_SELECT, half, places[0], places[1]);
}

int per_varying_volume(struct lowering *lowering, int weights) {
  int factor = 0;
  if (lowering->mesh) return build_divide(lowering->graph, weights, mesh_table(lowering, CELL_AREA, 0));
  return has_metric(lowering) ? by_volume(lowering, (struct scalar){.node = weights}, OP_DIVIDE, &factor) : weights;
}
