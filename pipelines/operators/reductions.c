/* Operators that involve the whole grid: reductions, values at a position, and point sources. */
#include "pipelines/graph/point_sums.h"
#include "pipelines/lower/bent.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/places.h"
#include "pipelines/operators/mesh_operators.h"

#include <math.h>

int at_end_vertices(struct graph *graph, int axis, int half, double value) {
  if (graph->domain.periodic[axis]) return build_constant(graph, 1);
  int steps = build_add(graph, build_index(graph, axis), half);
  int first = build_with_number(graph, OP_EQUAL, steps, 0),
      last = build_with_number(graph, OP_EQUAL, steps, (double)graph->domain.cells[axis]);
  int at_end = build_op(graph, OP_OR, first, last, 0), one = build_constant(graph, 1);
  return build_op(graph, OP_SELECT, at_end, build_constant(graph, value), one);
}

static int integral(const struct call *call, int f, int location) {
  struct graph *graph = call->graph;
  int volume = build_constant(graph, 1);
  bool on_mesh = call->lowering->graph->domain.mesh;
  if (on_mesh) f = build_multiply(graph, build_convert(graph, mesh_table(call->lowering, CELL_AREA, 0), false), f);
  for (int axis = on_mesh ? 2 : 0; axis < graph->domain.dimensions; axis++) {
    if (location >> axis & 1) f = build_multiply(graph, at_end_vertices(graph, axis, build_constant(graph, 0), 0.5), f);
    volume = build_multiply(graph, volume, call->lowering->spacing[axis]);
  }
  if (has_metric(call->lowering))
    f = by_volume(call->lowering, (struct scalar){f, .located = ~0, .location = location}, OP_MULTIPLY, &volume);
  return build_multiply(graph, volume, build_reduction(graph, OP_SUM, f, location));
}

static int mean(struct graph *graph, int f, int location) {
  struct box box = grid_box(&graph->domain, location);
  return build_with_number(graph, OP_DIVIDE, build_reduction(graph, OP_SUM, f, location), (double)box_volume(&box));
}

struct value lower_reduction(const struct call *call) {
  struct graph *graph = call->graph;
  struct scalar scalar = locate_anywhere(call->lowering, call_scalar(call, 0));
  int f = build_convert(graph, scalar.node, false), location = scalar.location;
  switch (call->variant) {
  case REDUCE_SUM: return node_value(build_reduction(graph, OP_SUM, f, location));
  case REDUCE_MEAN: return node_value(mean(graph, f, location));
  case REDUCE_RMS:
    return node_value(build_op(graph, OP_SQRT, mean(graph, build_multiply(graph, f, f), location), 0, 0));
  case REDUCE_INTEGRAL: return node_value(integral(call, f, location));
  case REDUCE_MIN:
    return node_value(build_negate(graph, build_reduction(graph, OP_LARGEST, build_negate(graph, f), location)));
  default: return node_value(build_reduction(graph, OP_LARGEST, f, location));
  }
}

/* A position along an axis, in steps from the lower corner; or along a mapped one, as it is. */
static int position_argument(const struct call *call, int index, int axis) {
  struct graph *graph = call->graph;
  const struct expression *at = call->at->args.at[index];
  int position = as_one_number(graph, call_scalar(call, index).node);
  if (!position) expression_fail(at, "a position must be the same for the whole grid");
  bool is_mapped = is_stretched(call->lowering, axis) || needs_search(call->lowering, axis);
  int steps = is_mapped ? build_convert(graph, position, false)
                        : build_divide(graph, build_subtract(graph, position, call->lowering->lower[axis]),
                                       call->lowering->spacing[axis]);
  const struct node *known = node_at(graph, steps);
  bool inside = is_mapped ? is_within_reach(call->lowering, axis, known->value)
                          : known->value >= -1e-6 && known->value <= (double)graph->domain.cells[axis] + 1e-6;
  if (known->variation > FIXED && (is_bent(call->lowering, axis) || graph->domain.mesh))
    expression_fail(at, "on a mesh or a bent grid a position must be fixed in time");
  if (known->variation <= FIXED && !inside && !(graph->domain.periodic[axis] && isfinite(known->value)))
    expression_fail(at, "this position lies outside the grid along %c", axis_letter(axis));
  return steps;
}

static int clamp(struct graph *graph, int a, int highest) {
  return build_with_number(graph, OP_MAX, build_op(graph, OP_MIN, a, highest, 0), 0);
}

/* Linear weights on the two points around a position, and 0 elsewhere. Between a wall and the first cell centre
 * they either extrapolate, or put everything on that cell. */
static int linear_weights(struct lowering *lowering, int axis, int steps, int half, bool extrapolates) {
  struct graph *graph = lowering->graph;
  if (is_stretched(lowering, axis)) steps = moving_place(lowering, axis, steps, half);
  double cells = (double)graph->domain.cells[axis];
  int position = build_subtract(graph, steps, half), one = build_constant(graph, 1);
  int below = build_op(graph, OP_FLOOR, position, 0, 0);
  if (!graph->domain.periodic[axis]) {
    int last = build_accumulate(graph, build_constant(graph, cells), -2, half);
    if (!extrapolates || cells == 1) position = clamp(graph, position, last);
    below = clamp(graph, below, build_subtract(graph, last, one));
  }
  int fraction = build_subtract(graph, position, below), above = build_add(graph, below, one),
      index = build_index(graph, axis);
  if (graph->domain.periodic[axis]) {
    below = build_with_number(graph, OP_MOD, below, cells);
    above = build_with_number(graph, OP_MOD, above, cells);
  }
  int rest = build_subtract(graph, one, fraction);
  int lower_weight = build_multiply(graph, build_op(graph, OP_EQUAL, index, below, 0), rest);
  return build_fma(graph, build_op(graph, OP_EQUAL, index, above, 0), fraction, lower_weight);
}

static void expect_position(const struct call *call, int first) {
  int dimensions = position_axes(&call->graph->domain);
  if (call->count - first != dimensions)
    expression_fail(call->at, "%s needs one coordinate for each of the grid's %d axes", call->at->name, dimensions);
}

/* Turns the positions along the bent axes into steps. Each call has numbers of its own, whatever their values. */
static void unbend(const struct call *call, int steps[AXES]) {
  double position[AXES] = {0}, place[AXES] = {0};
  for (int axis = 0; axis < AXES; axis++) position[axis] = node_at(call->graph, steps[axis])->value;
  int key[] = {steps[0], steps[1], steps[2], 0};
  bool is_known = table_get(&call->lowering->read_data, key, sizeof key) >= 0;
  if (!is_known && !find_place(call->lowering, position, place))
    expression_fail(call->at, "this position lies outside the %s", call->graph->domain.mesh ? "mesh" : "grid");
  FOR_BENT_AXES(axis, call->lowering) {
    if (!is_known) table_put(&call->lowering->read_data, key, sizeof key, build_parameter(call->graph, place[axis]));
    steps[axis] = table_get(&call->lowering->read_data, key, sizeof key);
    key[AXES]++;
  }
}

/* Returns the place that the steps make, or 0 if it moves. */
static int read_place(const struct call *call, int first, int steps[AXES]) {
  bool moves = false;
  expect_position(call, first);
  for (int axis = 0; axis < position_axes(&call->graph->domain); axis++) {
    steps[axis] = position_argument(call, first + axis, axis);
    moves |= node_at(call->graph, steps[axis])->variation > FIXED;
  }
  unbend(call, steps);
  return moves ? 0 : build_place(call->graph, steps);
}

/* All the places of one expression share a probe. One that moves is sought all over the grid. */
struct value lower_at(const struct call *call) {
  struct graph *graph = call->graph;
  int steps[AXES] = {0}, place = read_place(call, 1, steps);
  struct scalar f = locate_anywhere(call->lowering, call_scalar(call, 0));
  if (place) {
    struct node probe = {
        .op = OP_PROBE, .args = {build_convert(graph, f.node, graph_is_single(graph))}, .location = f.location};
    return node_value(graph_intern(graph, (struct node){.op = OP_AT, .args = {graph_intern(graph, probe), place}}));
  }
  int weight = build_constant(graph, 1);
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    int half = build_constant(graph, f.location >> axis & 1 ? 0 : 0.5);
    weight = build_multiply(graph, weight, linear_weights(call->lowering, axis, steps[axis], half, true));
  }
  int term = build_multiply(graph, weight, build_convert(graph, f.node, false));
  return node_value(
      build_reduction(graph, OP_SUM, build_op(graph, OP_SELECT, weight, term, build_constant(graph, 0)), f.location));
}

struct value lower_delta(const struct call *call) {
  struct graph *graph = call->graph;
  int steps[AXES] = {0}, place = read_place(call, 0, steps), weight = inverse_volume(call->lowering);
  if (place)
    return node_value(per_varying_volume(call->lowering, build_spread(graph, build_points(graph, place, 0, weight, 0),
                                                                      open_location(call->lowering), 0)));
  int source = build_constant(graph, 1);
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    int half = grid_half(call->lowering, axis);
    source = build_multiply(graph, source, linear_weights(call->lowering, axis, steps[axis], half, false));
    if (call->lowering->staggered || call->lowering->pipeline->location)
      source = build_multiply(graph, source, at_end_vertices(graph, axis, half, 2));
  }
  return node_value(per_varying_volume(call->lowering, build_multiply(graph, source, weight)));
}
