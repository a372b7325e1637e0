/* The entries of a map, and their values at the vertices and between them. */
#include "pipelines/lower/data.h"
#include "pipelines/lower/map.h"

#include <inttypes.h>
#include <math.h>

/* The nodes of the three indices stand for the evenly spaced coordinates. */
static void read_formula(struct map *map, struct map_entry *entry) {
  static const char *const names[] = {"x", "y", "z"};
  struct graph *graph = map->lowering->graph;
  struct binding coordinates[AXES];
  struct scope scope = {.lowering = map->lowering};
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    coordinates[axis] = (struct binding){names[axis], node_value(build_index(graph, axis)), scope.arguments};
    scope.arguments = &coordinates[axis];
  }
  entry->formula = lower_scalar(&scope, setting_expression(entry->setting)).node;
  entry->uses = node_at(graph, entry->formula)->varies;
  entry->values = NEW(map->scratch, double, graph->nodes.count);
  const struct box *demand = program_demand(map->scratch, &(struct program){graph, .scalars = {&entry->formula, 1, 1}});
  for (int id = 1; id <= entry->formula; id++) {
    entry->values[id] = node_at(graph, id)->value;
    if (!box_is_empty(&demand[id]) && !node_is_uniform(graph, id)) APPEND(map->scratch, entry->terms, id);
  }
}

static int varying_axes(const struct map_entry *entry) {
  int axes = 0;
  FOR_POINTS(point, entry->layout.box) {
    const double *value = &entry->vertices[layout_offset(&entry->layout, point)];
    for (int axis = 0; axis < AXES; axis++)
      axes |= (point[axis] && *value != value[-entry->layout.stride[axis]]) << axis;
  }
  return axes;
}

static void read_vertices(struct map *map, struct map_entry *entry) {
  struct lowering *lowering = map->lowering;
  const struct grid *domain = &lowering->graph->domain;
  setting_expect_group(entry->setting, "file dataset");
  struct setting *dataset = setting_find(entry->setting, "dataset");
  struct named_file file = read_data_path(lowering, setting_require(entry->setting, "file"));
  struct box line = {{0}, {0}}, whole = line;
  line.hi[entry->axis] = domain->cells[entry->axis];
  for (int axis = 0; axis < domain->dimensions; axis++) whole.hi[axis] = domain->cells[axis];
  struct whole_array array = lowering->hosting->readers->array(
      map->scratch, file, dataset ? setting_string(dataset) : entry->setting->name, box_volume(&whole));
  bool is_whole = array.rank == domain->dimensions;
  struct text shape = text_new(map->scratch);
  for (int axis = domain->dimensions - 1; axis >= 0; axis--) {
    is_whole = is_whole && array.shape[array.rank - 1 - axis] == box_size(&whole, axis);
    text_print(&shape, "%" PRId64 "%s", box_size(&whole, axis), axis ? ", " : "");
  }
  if (!is_whole && (array.rank != 1 || array.shape[0] != box_volume(&line)))
    setting_fail(entry->setting,
                 "%s must hold the vertices, one more than the cells along each axis: a line of %" PRId64
                 ", or the whole grid with the shape (%s)",
                 file.path, box_volume(&line), shape.chars);
  entry->vertices = array.at;
  entry->layout = layout_dense(is_whole ? whole : line);
  entry->uses = varying_axes(entry);
}

struct map_entry read_map_entry(struct map *map, int axis) {
  struct map_entry entry = {map->lowering, setting_find(map->setting, (char[]){axis_letter(axis), '\0'}), axis,
                            .uses = 1 << axis};
  if (entry.setting) (entry.setting->kind == SETTING_GROUP ? read_vertices : read_formula)(map, &entry);
  return entry;
}

static double even_coordinate(const struct lowering *lowering, int axis, int64_t half_steps) {
  if (half_steps == 2 * lowering->graph->domain.cells[axis])
    return node_at(lowering->graph, lowering->upper[axis])->value;
  return lowering->pipeline->lower[axis] + (double)half_steps / 2 * lowering->pipeline->spacing[axis];
}

static double evaluate(const struct map_entry *entry, const int64_t half_steps[AXES]) {
  const struct graph *graph = entry->lowering->graph;
  double *values = entry->values;
  for (const int *id = entry->terms.at; id < entry->terms.at + entry->terms.count; id++) {
    const struct node *node = node_at(graph, *id);
    values[*id] = node->op == OP_INDEX
                      ? even_coordinate(entry->lowering, node->axis, half_steps[node->axis])
                      : node_apply(graph, node, values[node->args[0]], values[node->args[1]], values[node->args[2]]);
  }
  return values[entry->formula];
}

static double interpolate(const struct map_entry *entry, const double *start, const int64_t half_steps[AXES], int axis);

/* Beyond the end of a periodic axis lie the other end's vertices, translated. */
static double on_vertex(const struct map_entry *entry, const double *start, const int64_t half_steps[AXES], int axis,
                        int64_t index) {
  int64_t cells = entry->layout.box.hi[axis], stride = entry->layout.stride[axis];
  int64_t turns = index == cells ? 0 : floor_divide(index, cells);
  double value = interpolate(entry, start + (index - turns * cells) * stride, half_steps, axis - 1);
  return turns ? value + (double)turns * (start[cells * stride] - start[0]) : value;
}

/* Along this axis and those before it, at the grid's order. */
static double interpolate(const struct map_entry *entry, const double *start, const int64_t half_steps[AXES],
                          int axis) {
  if (axis < 0) return *start;
  if (!(entry->uses >> axis & 1)) return interpolate(entry, start, half_steps, axis - 1);
  if (half_steps[axis] % 2 == 0) return on_vertex(entry, start, half_steps, axis, half_steps[axis] / 2);
  int64_t cells = entry->layout.box.hi[axis];
  bool periodic = entry->lowering->graph->domain.periodic[axis];
  int degree = (int)(periodic ? entry->lowering->order - 1 : LESSER(entry->lowering->order - 1, cells));
  int64_t first = (half_steps[axis] - degree) / 2;
  if (!periodic) first = GREATER(LESSER(first, cells - degree), 0);
  double sum = 0;
  for (int k = 0; k <= degree; k++)
    sum += lagrange_weight(degree, k, (double)(half_steps[axis] - 2 * first) / 2) *
           on_vertex(entry, start, half_steps, axis, first + k);
  return sum;
}

double map_value(const struct map_entry *entry, const int64_t half_steps[AXES]) {
  if (!entry->setting) return even_coordinate(entry->lowering, entry->axis, half_steps[entry->axis]);
  double value =
      entry->formula ? evaluate(entry, half_steps) : interpolate(entry, entry->vertices, half_steps, AXES - 1);
  if (isfinite(value)) return value;
  int axis = __builtin_ctz(entry->uses | 1 << entry->axis);
  setting_fail(entry->setting, "this gives no finite position where the evenly spaced %c is %g", axis_letter(axis),
               even_coordinate(entry->lowering, axis, half_steps[axis]));
}
