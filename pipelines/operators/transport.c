/* advect(v, f): the difference of the fluxes through the faces of f's own cells. Each is the flow through that face
 * times a value of f. Plain means of both conserve the sum of f squared wherever the flows balance. */
#include "pipelines/operators/faces.h"

/* By the order over 2: the weights of the points from three upwind of a face to two downwind. */
static const struct {
  double weights[5], denominator;
} face_values[] = {[1] = {{0, -1, 5, 2, 0}, 6}, [2] = {{2, -13, 47, 27, -3}, 60}};

/* The point `distance` away from one of the other location, on the upper side or else the lower. */
static int beside(struct graph *graph, struct scalar f, int axis, bool upper, int distance) {
  bool on_vertices = f.location >> axis & 1;
  return build_shift(graph, f.node, axis, upper ? distance - 1 + on_vertices : on_vertices - distance);
}

static int pair_sum(struct graph *graph, struct scalar f, int axis, int distance) {
  int above = beside(graph, f, axis, true, distance);
  return build_add(graph, above, beside(graph, f, axis, false, distance));
}

static struct scalar mean_across(struct graph *graph, struct scalar f, int axis) {
  if (!node_is_uniform(graph, f.node)) f.node = build_times(graph, 0.5, pair_sum(graph, f, axis, 1));
  f.location ^= 1 << axis;
  return f;
}

static double tail_of(double (*weight)(int, int), int order, int first) {
  double sum = 0;
  for (int m = order / 2; m >= first; m--) sum += weight(order, m);
  return sum;
}

/* The flow through the faces whose plain difference is what `div` takes at this order. */
static struct scalar balanced_flow(struct graph *graph, struct scalar v, int axis, bool on_faces, int order) {
  if (order == 2 || node_is_uniform(graph, v.node)) return on_faces ? v : mean_across(graph, v, axis);
  int sum = 0;
  for (int m = order / 2; m >= 1 && !on_faces; m--)
    sum = build_accumulate(graph, sum, tail_of(first_difference_weight, order, m), pair_sum(graph, v, axis, m));
  for (int m = order / 2 - 1; m >= 0 && on_faces; m--) {
    int above = build_shift(graph, v.node, axis, m);
    sum = build_accumulate(graph, sum, tail_of(staggered_difference_weight, order, m + 1),
                           m ? build_add(graph, above, build_shift(graph, v.node, axis, -m)) : above);
  }
  return (struct scalar){sum, .location = on_faces ? v.location : v.location ^ 1 << axis};
}

static int flow_at(const struct call *call, int axis, int location) {
  struct lowering *lowering = call->lowering;
  struct value v = call->args[0];
  struct scalar flow = v.components[axis];
  bool on_faces = lies_on_faces(lowering, v) || (flow.location == 1 << axis && !lowering->pipeline->location);
  flow = on_faces ? locate(lowering, flow, ~0, 1 << axis, call->at) : locate_anywhere(lowering, flow);
  flow = balanced_flow(call->graph, flow, axis, on_faces, lowering->order);
  for (int other = 0; other < AXES; other++)
    if ((flow.location ^ location) >> other & 1) flow = mean_across(call->graph, flow, other);
  return flow.node;
}

static int value_from(struct graph *graph, struct scalar f, int axis, int order, bool upper) {
  int sum = 0;
  for (int m = 0; m < 5; m++) {
    double weight = face_values[order / 2].weights[m];
    if (weight == 0) continue;
    sum = build_accumulate(graph, sum, weight, beside(graph, f, axis, m < 3 ? upper : !upper, m < 3 ? 3 - m : m - 2));
  }
  return sum;
}

static int transport_along(const struct call *call, struct scalar f, int axis, int order) {
  struct graph *graph = call->graph;
  int flow = flow_at(call, axis, f.location ^ 1 << axis), value = pair_sum(graph, f, axis, 1);
  if (order > 2) {
    int upward = build_op(graph, OP_LESS, build_constant(graph, 0), flow, 0);
    int from_below = value_from(graph, f, axis, order, false);
    value = build_op(graph, OP_SELECT, upward, from_below, value_from(graph, f, axis, order, true));
  }
  int slope = staggered_slope(call->lowering, build_multiply(graph, flow, value), axis, 2, !(f.location >> axis & 1));
  return build_times(graph, 1 / (order > 2 ? face_values[order / 2].denominator : 2), slope);
}

struct value lower_advect(const struct call *call) {
  int dimensions = call->graph->domain.dimensions;
  double order = call->count > 2 ? expect_constant(call->scope, call->args[2], call->at->args.at[2]) : 2;
  if (order != 2 && order != 3 && order != 5)
    expression_fail(call->at->args.at[2], "the order of advect is 2, which is centred, or 3 or 5, which are upwind");
  vector_argument(call, 0, dimensions);
  struct value f = call->args[1];
  bool on_faces = lies_on_faces(call->lowering, f);
  for (int c = 0; c < f.count; c++) {
    struct scalar own = on_faces ? locate(call->lowering, f.components[c], ~0, 1 << c, call->at)
                                 : locate_anywhere(call->lowering, f.components[c]);
    struct scalar sum = {.located = own.located, .location = own.location};
    for (int axis = 0; axis < dimensions; axis++)
      sum.node = build_accumulate(call->graph, sum.node, 1, transport_along(call, own, axis, (int)order));
    f.components[c] = sum;
  }
  return f;
}
