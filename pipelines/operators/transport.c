/* advect(v, f): the difference of the fluxes through the faces of f's own cells. Each is the flow through that face
 * times a value of f. Plain means of both conserve the sum of f squared wherever the flows balance. */
#include "pipelines/operators/faces.h"
#include "pipelines/operators/turning.h"

/* By the order over 2: the weights of the points from three upwind of a face to two downwind. */
static const struct {
  double weights[5], denominator;
} face_values[] = {[1] = {{0, -1, 5, 2, 0}, 6}, [2] = {{2, -13, 47, 27, -3}, 60}};

/* The mean of two neighbours' flows, which is of their speeds as far as their areas are alike. */
static struct scalar shared_flow(struct lowering *lowering, struct scalar flow, int axis, int other) {
  struct graph *graph = lowering->graph;
  int power = arm_power(lowering, other) - has_arm(lowering, axis, other);
  if (other == axis || (!power && !is_stretched(lowering, other))) return interpolated_across(graph, flow, other, 2);
  flow.node = build_multiply(graph, span_of(lowering, other, half_of(lowering, flow, other), power, lowering->order),
                             flow.node);
  flow = interpolated_across(graph, flow, other, 2);
  int span = span_of(lowering, other, half_of(lowering, flow, other), power, lowering->order);
  flow.node = build_multiply(graph, build_inverse(graph, span), flow.node);
  return flow;
}

static struct scalar flow_at(struct lowering *lowering, struct value v, int axis, int location) {
  bool on_faces = v.components[axis].location == 1 << axis && !lowering->pipeline->location;
  struct scalar flow = balanced_flow(lowering, v, axis, on_faces, lowering->order);
  for (int other = 0; other < AXES; other++)
    if ((flow.location ^ location) >> other & 1) flow = shared_flow(lowering, flow, axis, other);
  return flow;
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

static int transport_along(struct lowering *lowering, struct value v, struct scalar f, int axis, int order) {
  struct graph *graph = lowering->graph;
  struct scalar flux = flow_at(lowering, v, axis, f.location ^ 1 << axis);
  int value = pair_sum(graph, f, axis, 1);
  if (order > 2) {
    int upward = build_op(graph, OP_LESS, build_constant(graph, 0),
                          build_times(graph, line_direction(graph, axis), flux.node), 0);
    int from_below = value_from(graph, f, axis, order, false);
    value = build_op(graph, OP_SELECT, upward, from_below, value_from(graph, f, axis, order, true));
  }
  flux.node = build_multiply(graph, flux.node, value);
  flux = closed_at_poles(lowering, flux, axis, lowering->order);
  f.node = staggered_sum(graph, flux.node, axis, 2, flux.location >> axis & 1);
  return build_times(graph, 1 / (order > 2 ? face_values[order / 2].denominator : 2),
                     per_volume(lowering, f, axis, lowering->order));
}

struct value lower_advect(const struct call *call) {
  int dimensions = call->graph->domain.dimensions;
  double order = call->count > 2 ? expect_constant(call->scope, call->args[2], call->at->args.at[2]) : 2;
  if (order != 2 && order != 3 && order != 5)
    expression_fail(call->at->args.at[2], "the order of advect is 2, which is centred, or 3 or 5, which are upwind");
  struct lowering *lowering = call->lowering;
  struct value v = placed_vector(lowering, vector_argument(call, 0, dimensions), call->at);
  struct value f = placed_vector(lowering, call->args[1], call->at), result = f;
  bool turns = is_curved(lowering) && is_vector(lowering, f);
  for (int c = 0; c < f.count; c++) {
    struct scalar own = f.components[c];
    struct scalar sum = {turns ? turning_in_advect(lowering, v, f, c) : 0, .located = own.located,
                         .location = own.location};
    for (int axis = 0; axis < dimensions; axis++)
      sum.node = build_accumulate(call->graph, sum.node, 1, transport_along(lowering, v, own, axis, (int)order));
    result.components[c] = mend_poles(lowering, sum, turns ? c : -1);
  }
  return result;
}
