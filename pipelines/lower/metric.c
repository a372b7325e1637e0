#include "pipelines/lower/metric.h"

#include "pipelines/lower/bent.h"
#include "pipelines/lower/data.h"

int half_of(struct lowering *lowering, struct scalar f, int axis) {
  if (!has_metric(lowering)) return 0;
  int half = f.located >> axis & 1 ? build_constant(lowering->graph, f.location >> axis & 1 ? 0 : 0.5)
                                   : grid_half(lowering, axis);
  return moved_half(lowering->graph, half, f.offsets[axis] / 2.0);
}

int moved_half(struct graph *graph, int half, double steps) {
  return half && steps != 0 ? build_with_number(graph, OP_ADD, half, steps) : half;
}

int times_factor(struct graph *graph, int factor, int node) {
  bool merges = node_is_uniform(graph, factor) && node_at(graph, factor)->variation != LITERAL;
  return merges ? build_scale(graph, factor, node) : build_multiply(graph, factor, node);
}

int line_at(struct lowering *lowering, int axis, int steps) {
  struct graph *graph = lowering->graph;
  if (!is_stretched(lowering, axis)) return build_fma(graph, steps, lowering->spacing[axis], lowering->lower[axis]);
  return build_on_data(graph, OP_ROW, graph->lines[axis],
                       build_accumulate(graph, build_constant(graph, LINE_MARGIN), 2, steps));
}

/* The steps are added to the index, since a shift would wrap on a periodic axis. */
int line_position(struct lowering *lowering, int axis, int half, double steps) {
  struct graph *graph = lowering->graph;
  return line_at(lowering, axis, build_add(graph, build_index(graph, axis), moved_half(graph, half, steps)));
}

static int step_by(struct lowering *lowering, int axis, int half, int order, double (*weight)(int, int), double less) {
  if (!is_stretched(lowering, axis)) return lowering->spacing[axis];
  int sum = 0;
  for (int m = order / 2; m >= 1; m--) {
    int above = line_position(lowering, axis, half, m - less), below = line_position(lowering, axis, half, less - m);
    sum = build_accumulate(lowering->graph, sum, weight(order, m), build_subtract(lowering->graph, above, below));
  }
  return sum;
}

int central_step(struct lowering *lowering, int axis, int half, int order) {
  return step_by(lowering, axis, half, order, first_difference_weight, 0);
}

int staggered_step(struct lowering *lowering, int axis, int half, int order) {
  return step_by(lowering, axis, half, order, staggered_difference_weight, 0.5);
}

int arm_of(struct lowering *lowering, int axis, int half, int power) {
  struct graph *graph = lowering->graph;
  if (!power || axis >= graph->domain.dimensions) return build_constant(graph, 1);
  int arm = arm_at(lowering, axis, line_position(lowering, axis, half, 0));
  return power == 2 ? build_multiply(graph, arm, arm) : arm;
}

/* The cell of an end vertex is the half inside, and its mirror image. */
static int exact_span(struct lowering *lowering, int axis, int half, int power) {
  struct graph *graph = lowering->graph;
  int below = line_position(lowering, axis, half, -0.5), above = line_position(lowering, axis, half, 0.5);
  int span = arm_integral(lowering, axis, power, below, above), own = line_position(lowering, axis, half, 0);
  if (graph->domain.periodic[axis] || half == build_constant(graph, 0.5)) return span;
  for (int side = 0; side < 2; side++) {
    if (geometry_of(lowering)->is_accurate && !geometry_of(lowering)->poles[axis][side]) continue;
    int steps = build_add(graph, build_index(graph, axis), half);
    int is_end = build_with_number(graph, OP_EQUAL, steps, side * (double)graph->domain.cells[axis]);
    int inside = arm_integral(lowering, axis, power, side ? below : own, side ? own : above);
    span = build_op(graph, OP_SELECT, is_end, build_times(graph, 2, inside), span);
  }
  return span;
}

int span_of(struct lowering *lowering, int axis, int half, int power, int order) {
  if (order == 2) return power ? exact_span(lowering, axis, half, power) : staggered_step(lowering, axis, half, 2);
  int step = central_step(lowering, axis, half, order);
  return build_multiply(lowering->graph, arm_of(lowering, axis, half, power), step);
}

/* An order of 0 takes the arms at the point. */
static int divided_by_arms(struct lowering *lowering, struct scalar f, int axis, int order) {
  struct graph *graph = lowering->graph;
  if (!is_curved(lowering)) return f.node;
  for (int other = 0; other < graph->domain.dimensions; other++) {
    if (!has_arm(lowering, axis, other)) continue;
    int half = half_of(lowering, f, other), power = arm_power(lowering, other);
    int area = order == 2 ? span_of(lowering, other, half, power - 1, 2) : build_constant(graph, 1);
    int volume = order == 2 ? span_of(lowering, other, half, power, 2) : arm_of(lowering, other, half, 1);
    f.node = build_multiply(graph, build_divide(graph, area, volume), f.node);
  }
  return times_factor(graph, build_inverse(graph, scale_unit(lowering, axis)), f.node);
}

int over_scale(struct lowering *lowering, struct scalar f, int axis) { return divided_by_arms(lowering, f, axis, 0); }

int over_mean_scale(struct lowering *lowering, struct scalar f, int axis, int order) {
  return divided_by_arms(lowering, f, axis, order);
}

int times_scale(struct lowering *lowering, struct scalar f, int axis) {
  struct graph *graph = lowering->graph;
  for (int other = 0; other < graph->domain.dimensions; other++)
    if (has_arm(lowering, axis, other))
      f.node = build_multiply(graph, arm_of(lowering, other, half_of(lowering, f, other), 1), f.node);
  return build_multiply(graph, scale_unit(lowering, axis), f.node);
}

int by_volume(struct lowering *lowering, struct scalar f, enum op op, int *factor) {
  struct graph *graph = lowering->graph;
  struct bent_array volume = {op == OP_DIVIDE ? BENT_INVERSE_VOLUME : BENT_VOLUME, .order = lowering->order};
  if (geometry_of(lowering)->bent) f.node = build_multiply(graph, bent_node(lowering, volume), f.node);
  *factor = absent_measure(lowering);
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    if (is_bent(lowering, axis)) continue;
    int span = span_of(lowering, axis, half_of(lowering, f, axis), arm_power(lowering, axis), lowering->order);
    span = build_times(graph, line_direction(graph, axis), build_multiply(graph, scale_unit(lowering, axis), span));
    if (node_is_uniform(graph, span)) *factor = build_multiply(graph, *factor, span);
    else f.node = build_multiply(graph, op == OP_DIVIDE ? build_inverse(graph, span) : span, f.node);
  }
  return f.node;
}

static int cell_width(struct lowering *lowering, struct scalar f, int axis) {
  if (is_bent(lowering, axis))
    return bent_node(lowering, (struct bent_array){BENT_WIDTH, axis, .order = lowering->order});
  f.node = build_times(lowering->graph, line_direction(lowering->graph, axis),
                       staggered_step(lowering, axis, half_of(lowering, f, axis), 2));
  return times_scale(lowering, f, axis);
}

int named_width(const struct scope *scope, int axis) {
  struct lowering *lowering = scope->lowering;
  const struct wall_scope *wall = scope->wall;
  if (!wall) return cell_width(lowering, (struct scalar){0}, axis);
  struct scalar edge = {.located = 1 << wall->axis, .location = wall->inner.components[0].location & 1 << wall->axis};
  return build_map(lowering->graph, cell_width(lowering, edge, axis), wall->axis, 0,
                   wall->side ? grid_box(&lowering->graph->domain, edge.location).hi[wall->axis] : 0);
}

int wall_coordinate(struct lowering *lowering, int axis, int wall, int side) {
  struct graph *graph = lowering->graph;
  if (is_bent(lowering, axis)) return lowering->wall_positions[wall][side][axis];
  if (axis != wall) return 0;
  if (!is_stretched(lowering, axis)) return side ? lowering->upper[axis] : lowering->lower[axis];
  return line_at(lowering, axis, build_constant(graph, side * (double)graph->domain.cells[axis]));
}
