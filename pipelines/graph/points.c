#include "pipelines/graph/points.h"

#include "pipelines/graph/lines.h"
#include "pipelines/graph/mesh_points.h"
#include "support/tally_result.h"

#include <stdlib.h>

struct point {
  double place[AXES], weight;
};
typedef LIST(struct point) point_list;

static struct point point_at(const struct graph *graph, int place, double weight) {
  struct point point = {.weight = weight};
  for (int axis = 0; axis < AXES; axis++) point.place[axis] = node_at(graph, node_at(graph, place)->args[axis])->value;
  return point;
}

static point_list list_points(struct arena *arena, const struct graph *graph, int id) {
  point_list points = {0};
  for (; id; id = node_at(graph, id)->args[2]) {
    const struct node *node = node_at(graph, id);
    double weight = node_at(graph, node->args[1])->value;
    if (!node->data) APPEND(arena, points, point_at(graph, node->args[0], weight));
    for (int row = 0; node->data && row < data_of(graph, node)->rows; row++) {
      const struct data *data = data_of(graph, node);
      struct point point = {.weight = weight};
      for (int axis = 0; axis < data->columns; axis++) point.place[axis] = data->at[axis * data->rows + row];
      APPEND(arena, points, point);
    }
  }
  return points;
}

/* One of the two points around a place along an axis, and its weight. An end vertex has half a cell to fill. */
static double find_neighbour(const struct grid *grid, int location, int axis, double place, bool is_upper,
                             bool is_source, int64_t *index) {
  bool on_vertices = location >> axis & 1;
  double position = place - (on_vertices ? 0 : 0.5), below = floor(position), cells = (double)grid->cells[axis];
  if (grid->periodic[axis]) {
    *index = wrap_index((int64_t)fmod(below, cells) + is_upper, grid->cells[axis]);
    return is_upper ? position - below : 1 - (position - below);
  }
  double last = cells - !on_vertices;
  if (is_source || last == 0) position = fmax(fmin(position, last), 0);
  below = fmax(fmin(below, last - 1), 0);
  *index = (int64_t)below + is_upper;
  double weight = is_upper ? position - below : 1 - (position - below);
  return is_source && on_vertices && (*index == 0 || *index == grid->cells[axis]) ? 2 * weight : weight;
}

struct corner {
  int64_t cell[AXES];
  int number;
};

static int compare_cells(const void *a, const void *b) {
  const int64_t *first = ((const struct corner *)a)->cell, *second = ((const struct corner *)b)->cell;
  int axis = AXES - 1;
  while (axis && first[axis] == second[axis]) axis--;
  return (first[axis] > second[axis]) - (first[axis] < second[axis]);
}

static void number_entries(struct footprint *footprint, struct corner *corners, int count) {
  qsort(corners, count, sizeof *corners, compare_cells);
  for (int i = 0; i < count; i++) {
    footprint->count += !i || compare_cells(&corners[i - 1], &corners[i]);
    footprint->entries[corners[i].number] = footprint->count - 1;
    struct box cell;
    for (int axis = 0; axis < AXES; axis++)
      cell.lo[axis] = cell.hi[axis] = footprint->cells[footprint->count - 1][axis] = corners[i].cell[axis];
    footprint->box = box_hull(footprint->box, cell);
  }
}

/* Along a stretched axis a point comes with its position, since its place depends on the location. */
static void place_on_lines(const struct graph *graph, point_list points, int location) {
  for (int axis = 0; axis < AXES; axis++)
    for (int i = 0; i < points.count && graph->lines[axis]; i++)
      points.at[i].place[axis] = place_on_line(graph, axis, location >> axis & 1, points.at[i].place[axis]);
}

static struct footprint footprint_of(struct arena *arena, const struct graph *graph, point_list points, int location,
                                     bool is_source) {
  const struct grid *grid = &graph->domain;
  place_on_lines(graph, points, location);
  int each = grid->mesh ? (1 + grid->mesh->most_edges) << (grid->dimensions == AXES) : 1 << grid->dimensions,
      all = points.count * each, count = 0;
  struct footprint footprint = {points.count, each, NEW(arena, int, all), NEW(arena, double, all), .box = EMPTY_BOX};
  footprint.cells = arena_allocate(arena, all, sizeof *footprint.cells);
  struct arena *scratch = arena_child(arena);
  struct corner *corners = NEW(scratch, struct corner, all);
  const struct mesh_cell *cell = NULL;
  for (int number = 0; number < all; number++) {
    const struct point *point = &points.at[number / each];
    double weight = 1;
    corners[count].number = number;
    if (grid->mesh && number % each == 0)
      cell = mesh_find_cell(grid->mesh, (struct vector2){point->place[0], point->place[1]});
    if (cell)
      weight = mesh_weight(grid->mesh, cell, point->place, number % each >> (grid->dimensions == AXES), is_source,
                           corners[count].cell);
    for (int axis = cell ? 2 : 0; axis < grid->dimensions; axis++)
      weight *= find_neighbour(grid, location, axis, point->place[axis], number >> (cell ? 0 : axis) & 1, is_source,
                               &corners[count].cell[axis]);
    footprint.entries[number] = -1;
    footprint.weights[number] = weight * point->weight;
    count += weight != 0;
  }
  number_entries(&footprint, corners, count);
  arena_clear(scratch);
  return footprint;
}

struct footprint source_footprint(struct arena *arena, const struct graph *graph, int points, int location) {
  return footprint_of(arena, graph, list_points(arena, graph, points), location, true);
}

struct footprint probe_footprint(struct arena *arena, const struct graph *graph, int points, int location) {
  return footprint_of(arena, graph, list_points(arena, graph, points), location, false);
}

void spread_amounts(const struct footprint *footprint, const double *amounts, double *sums) {
  for (int i = 0; i < footprint->points * footprint->corners; i++)
    if (footprint->entries[i] >= 0)
      sums[footprint->entries[i]] += footprint->weights[i] * (amounts ? amounts[i / footprint->corners] : 1);
}

int_list *probe_readers(struct arena *arena, const struct graph *graph, const struct box *demand) {
  int_list *readers = NEW(arena, int_list, graph->nodes.count);
  for (int id = 1; id < graph->nodes.count; id++)
    if (node_at(graph, id)->op == OP_AT && !box_is_empty(&demand[id]))
      APPEND(arena, readers[node_at(graph, id)->args[0]], id);
  return readers;
}

struct footprint readers_footprint(struct arena *arena, const struct graph *graph, int probe, int_list readers) {
  point_list points = {0};
  for (int i = 0; i < readers.count; i++)
    APPEND(arena, points, point_at(graph, node_at(graph, readers.at[i])->args[1], 1));
  return footprint_of(arena, graph, points, node_at(graph, probe)->location, false);
}

/* The sum is exact, as that of a position that moves is. */
void interpolate_readers(const struct footprint *footprint, int_list readers, const double *samples, double *values) {
  for (int point = 0, i = 0; point < readers.count; point++) {
    st_word tally[ST_TALLY_WORDS] = {0};
    st_sum sum = st_sum_empty();
    for (int corner = 0; corner < footprint->corners; corner++, i++)
      if (footprint->entries[i] >= 0) st_sum_add(&sum, footprint->weights[i] * samples[footprint->entries[i]]);
    st_sum_merge(tally, &sum);
    values[readers.at[point]] = tally_sum(tally);
  }
}
