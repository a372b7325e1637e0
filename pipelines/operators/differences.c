/* Linear stencils: central and staggered differences, interpolation and correlation. */
#include "pipelines/lower/bent.h"
#include "pipelines/operators/fluxes.h"
#include "pipelines/operators/operators.h"

enum { LONGEST_UNROLLED_TABLE = 17 };

int call_order(const struct call *call, int index) {
  if (index >= call->count) return call->lowering->order;
  double order = expect_constant(call->scope, call->args[index], call->at->args.at[index]);
  if (!order_is_valid(order)) expression_fail(call->at->args.at[index], "the order is one of 2, 4, 6, ... 16");
  const struct geometry *geometry = geometry_of(call->lowering);
  /* The metric and then the stencil reach this far beyond the sides. */
  if (geometry->bent && 2.5 * order > (double)-geometry->point_layout.box.lo[__builtin_ctz(geometry->bent)])
    expression_fail(call->at->args.at[index], "a bent grid has no metric of this order; raise grid.order");
  return (int)order;
}

void expect_unbent(const struct call *call, int axis) {
  if (is_bent(call->lowering, axis))
    expression_fail(call->at, "%s needs an axis that the map does not bend; use d_%c, diffuse or advect",
                    call->at->name, axis_letter(axis));
}

static int pair(struct graph *graph, enum op op, int f, int axis, int upper, int lower) {
  int above = build_shift(graph, f, axis, upper);
  return build_op(graph, op, above, build_shift(graph, f, axis, lower), 0);
}

/* `factor` times the sum, over m from 1 to order/2, of weight(order, m) (f[m] op f[gap - m]). At order 2 the only
 * weight is merged into the factor, which saves a multiplication. */
static int paired_stencil(struct graph *graph, enum op op, int f, int axis, int gap, int order,
                          double (*weight)(int, int), int factor) {
  if (order == 2) {
    factor = build_times(graph, weight(order, 1), factor);
    int only = pair(graph, op, f, axis, 1, gap - 1);
    return node_is_uniform(graph, factor) ? build_scale(graph, factor, only) : build_multiply(graph, factor, only);
  }
  int sum = 0;
  for (int m = order / 2; m >= 1; m--)
    sum = build_accumulate(graph, sum, weight(order, m), pair(graph, op, f, axis, m, gap - m));
  return times_factor(graph, factor, sum);
}

/* By the chain rule. */
static int bent_slope(const struct call *call, int f, int c, int order) {
  struct graph *graph = call->graph;
  int sum = 0;
  FOR_BENT_AXES(axis, call->lowering) {
    int area = bent_node(call->lowering, (struct bent_array){BENT_AREA, axis, c, order, 0});
    int slope =
        paired_stencil(graph, OP_SUBTRACT, f, axis, 0, order, first_difference_weight, build_constant(graph, 1));
    sum = sum ? build_fma(graph, area, slope, sum) : build_multiply(graph, area, slope);
  }
  return per_volume(call->lowering, (struct scalar){.node = sum}, c, order);
}

struct scalar central_difference(const struct call *call, struct scalar f, int axis, int order, int step) {
  if (f.differenced >> axis & 1)
    warn(call->lowering, expression_message(call->at, "a central difference of a central difference cannot see a "
                                                      "checkerboard; write d_xx, laplace or diffuse(k, f)"));
  f.node = is_bent(call->lowering, axis) ? bent_slope(call, f.node, axis, order)
                                         : paired_stencil(call->graph, OP_SUBTRACT, f.node, axis, 0, order,
                                                          first_difference_weight, build_inverse(call->graph, step));
  f.differenced = 1 << axis;
  return f;
}

struct scalar first_difference(const struct call *call, struct scalar f, int axis, int order) {
  expect_axis(call, axis);
  return central_difference(call, f, axis, order,
                            central_step(call->lowering, axis, half_of(call->lowering, f, axis), order));
}

struct value each_component(const struct call *call,
                            struct scalar (*stencil)(const struct call *, struct scalar, int axis, int order)) {
  struct value f = call->args[0];
  for (int i = 0; i < f.count; i++) f.components[i] = stencil(call, f.components[i], call->axis, call_order(call, 1));
  return f;
}

struct value lower_d(const struct call *call) {
  return each_component(call, first_difference);
}

/* The variant is the sum of the two axes. */
static struct scalar mixed_difference(const struct call *call, struct scalar f, int unused, int order) {
  (void)unused;
  int outer = call->variant == 3, inner = call->variant - outer;
  return first_difference(call, first_difference(call, f, inner, order), outer, order);
}

struct value lower_mixed(const struct call *call) {
  return each_component(call, mixed_difference);
}

/* A formula such as 2*x has no location until it meets a field. The stencil gives its value at i + 1/2, so moving its
 * coordinate half a step down puts that value at i, wherever i comes to lie. */
static int move_half_down(const struct call *call, int node, int axis) {
  struct table replacements = {.arena = call->lowering->arena};
  int half = grid_half(call->lowering, axis);
  graph_replace(&replacements, half, build_subtract(call->graph, half, build_constant(call->graph, 0.5)));
  return graph_rewrite(call->graph, node, &replacements);
}

struct scalar at_midpoint(const struct call *call, struct scalar f, int axis,
                          int (*formula)(const struct call *, int f, int axis)) {
  int bit = 1 << axis;
  if (call->lowering->staggered && !(f.located & bit)) f.node = move_half_down(call, f.node, axis);
  f.node = formula(call, f.node, axis);
  f.differenced = 0;
  if (!call->lowering->staggered) f.offsets[axis]++;
  if (!call->lowering->staggered || !(f.located & bit)) return f;
  if (!(f.location & bit)) f.node = build_shift(call->graph, f.node, axis, -1);
  f.location ^= bit;
  return f;
}

/* The variant is the order. */
static int interpolate(const struct call *call, int f, int axis) {
  if (node_at(call->graph, f)->variation <= FIXED) return f;
  return paired_stencil(call->graph, OP_ADD, f, axis, 1, call->variant, midpoint_weight,
                        build_constant(call->graph, 1));
}

static struct scalar midpoint(const struct call *call, struct scalar f, int axis, int order) {
  struct call ordered = *call;
  ordered.variant = order;
  return at_midpoint(&ordered, f, axis, interpolate);
}

struct value lower_mid(const struct call *call) {
  return each_component(call, midpoint);
}

int staggered_slope(struct lowering *lowering, struct scalar f, int axis, int order, bool upward) {
  struct graph *graph = lowering->graph;
  int sum = staggered_sum(graph, f.node, axis, order, upward);
  int half = moved_half(graph, half_of(lowering, f, axis), upward ? 0.5 : -0.5);
  return times_factor(graph, build_inverse(graph, staggered_step(lowering, axis, half, order)), sum);
}

static struct scalar staggered_difference(const struct call *call, struct scalar f, int axis, int order) {
  expect_unbent(call, axis);
  bool upward = call->variant == TOWARD_UPPER;
  int bit = 1 << axis, letter = (unsigned char)axis_letter(axis);
  if (call->lowering->staggered) {
    if (f.located & bit && (bool)(f.location & bit) != upward)
      expression_fail(call->at, "this value lies on %s along %c; write %s_%c, or move it with mid_%c",
                      upward ? "cells" : "vertices", letter, upward ? "backward" : "forward", letter, letter);
    f = locate(call->lowering, f, bit, upward ? bit : 0, call->at);
  }
  f.node = staggered_slope(call->lowering, f, axis, order, upward);
  if (call->lowering->staggered) f.location ^= bit;
  else f.offsets[axis] += upward ? 1 : -1;
  f.differenced = 0;
  return f;
}

struct value lower_staggered(const struct call *call) {
  return each_component(call, staggered_difference);
}

static int correlation(const struct call *call, int f, int table) {
  struct graph *graph = call->graph;
  struct weights weights = graph->tables.at[table];
  if (weights.count > LONGEST_UNROLLED_TABLE) {
    bool single = graph->domain.single;
    int held =
        graph_intern(graph, (struct node){.op = OP_HOLD, .args = {build_convert(graph, f, single)}, .single = single});
    return graph_intern(
        graph, (struct node){.op = OP_CORRELATE, .args = {held}, .axis = call->axis, .table = table, .single = single});
  }
  int sum = 0;
  for (int m = 0; m < weights.count; m++) {
    int weight =
        graph_intern(graph, (struct node){.op = OP_PARAMETER, .table = table, .lo = m + 1, .value = weights.at[m]});
    int term = build_shift(graph, f, call->axis, m - weights.count / 2);
    sum = sum ? build_fma(graph, weight, term, sum) : build_multiply(graph, weight, term);
  }
  return sum;
}

struct value lower_correlate(const struct call *call) {
  struct value f = call->args[0], w = call->args[1];
  const struct expression *weights = call->at->args.at[1];
  if (w.count) expect_constant(call->scope, w, weights); /* a table of one weight */
  else if (w.list->table < 0) expression_fail(weights, "a weight table holds real numbers alone, with no rows");
  else if (w.list->count % 2 == 0) expression_fail(weights, "a weight table has an odd length, 2r + 1");
  for (int i = 0; i < f.count; i++) {
    int *node = &f.components[i].node;
    *node =
        w.count ? build_multiply(call->graph, w.components[0].node, *node) : correlation(call, *node, w.list->table);
  }
  return f;
}
