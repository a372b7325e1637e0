/* The divergence, the gradient and the curl of staggered values. */
#include "pipelines/operators/faces.h"

static int face_location(const struct lowering *lowering, int component) {
  return component < lowering->graph->domain.dimensions ? 1 << component : 0;
}

bool is_vector(const struct lowering *lowering, struct value v) {
  return v.count > 1 ||
         (lowering->graph->domain.dimensions == 1 && v.components[0].location && !lowering->pipeline->location);
}

bool lies_on_faces(const struct lowering *lowering, struct value v) {
  int on_vertices = 0, on_cells = 0, dimensions = lowering->graph->domain.dimensions;
  if (dimensions == 1) return is_curved(lowering) && v.components[0].location && !lowering->pipeline->location;
  if (v.count < dimensions) return false;
  for (int c = 0; c < dimensions; c++) {
    struct scalar scalar = v.components[c];
    if (scalar.located & (scalar.location ^ face_location(lowering, c))) return false;
    on_vertices |= scalar.location;
    on_cells |= scalar.located & ~scalar.location;
  }
  return on_vertices & on_cells;
}

static struct scalar placed(struct lowering *lowering, int node, int location) {
  return (struct scalar){node, .located = (1 << lowering->graph->domain.dimensions) - 1, .location = location};
}

struct scalar slope_across(struct lowering *lowering, struct scalar f, int axis, int order) {
  int slope = staggered_slope(lowering, f, axis, order, f.location >> axis & 1);
  return placed(lowering, slope, f.location ^ 1 << axis);
}

static struct scalar on_own_faces(struct lowering *lowering, struct value v, int component,
                                  const struct expression *at) {
  return locate(lowering, v.components[component], ~0, face_location(lowering, component), at);
}

struct value placed_vector(struct lowering *lowering, struct value v, const struct expression *at) {
  bool on_faces = lies_on_faces(lowering, v);
  for (int c = 0; c < v.count; c++)
    v.components[c] = on_faces ? on_own_faces(lowering, v, c, at) : locate_anywhere(lowering, v.components[c]);
  return v;
}

struct scalar face_divergence(struct lowering *lowering, struct value v, int order, const struct expression *at) {
  struct graph *graph = lowering->graph;
  int sum = 0;
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    struct scalar flow = face_flow(lowering, on_own_faces(lowering, v, axis, at), axis, order);
    struct scalar outflow = placed(lowering, staggered_sum(graph, flow.node, axis, order, true), 0);
    sum = build_accumulate(graph, sum, 1, per_volume(lowering, outflow, axis, order));
  }
  return placed(lowering, sum, 0);
}

struct value face_gradient(struct lowering *lowering, struct scalar f, int order, const struct expression *at) {
  struct value gradient = {.count = lowering->graph->domain.dimensions};
  f = locate(lowering, f, ~0, 0, at);
  for (int axis = 0; axis < gradient.count; axis++) {
    gradient.components[axis] = slope_across(lowering, f, axis, order);
    gradient.components[axis].node = over_scale(lowering, gradient.components[axis], axis);
  }
  return gradient;
}

struct value lower_face_grad(const struct call *call) {
  struct scalar f = call_scalar(call, 0);
  if (!call->lowering->staggered) expression_fail(call->at, "write face_grad with its bracket directly after it");
  if (f.location) expression_fail(call->at->args.at[0], "face_grad takes values in cells, and this lies on vertices");
  return face_gradient(call->lowering, f, call_order(call, 1), call->at);
}

static struct scalar circulation_term(const struct call *call, int axis, int component) {
  if (axis >= call->graph->domain.dimensions) return (struct scalar){.node = build_constant(call->graph, 0)};
  struct lowering *lowering = call->lowering;
  struct graph *graph = call->graph;
  struct scalar v = on_own_faces(lowering, call->args[0], component, call->at);
  int power = has_arm(lowering, component, axis);
  v.node = build_multiply(graph, arm_of(lowering, axis, half_of(lowering, v, axis), power), v.node);
  v = slope_across(lowering, v, axis, call_order(call, 1));
  v.node =
      build_multiply(graph, build_inverse(graph, arm_of(lowering, axis, half_of(lowering, v, axis), power)), v.node);
  v.node = over_scale(lowering, v, axis);
  return v;
}

struct value lower_face_curl(const struct call *call) {
  struct value curl = antisymmetric(call, circulation_term);
  for (int c = 0; c < curl.count; c++)
    curl.components[c] = mend_poles(call->lowering, curl.components[c], curl.count == 1 ? 2 : c);
  return curl;
}
