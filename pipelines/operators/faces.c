/* The divergence, the gradient and the curl of staggered values. */
#include "pipelines/operators/faces.h"

static int face_location(const struct lowering *lowering, int component) {
  return component < lowering->graph->domain.dimensions ? 1 << component : 0;
}

bool lies_on_faces(const struct lowering *lowering, struct value v) {
  int on_vertices = 0, on_cells = 0, dimensions = lowering->graph->domain.dimensions;
  if (v.count < dimensions || dimensions < 2) return false;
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

/* The derivative at the other location along an axis. */
static struct scalar slope_across(struct lowering *lowering, struct scalar f, int axis, int order) {
  int slope = staggered_slope(lowering, f.node, axis, order, f.location >> axis & 1);
  return placed(lowering, slope, f.location ^ 1 << axis);
}

static struct scalar on_own_faces(struct lowering *lowering, struct value v, int component,
                                  const struct expression *at) {
  return locate(lowering, v.components[component], ~0, face_location(lowering, component), at);
}

struct scalar face_divergence(struct lowering *lowering, struct value v, int order, const struct expression *at) {
  int sum = 0;
  for (int axis = 0; axis < lowering->graph->domain.dimensions; axis++)
    sum = build_accumulate(lowering->graph, sum, 1,
                           slope_across(lowering, on_own_faces(lowering, v, axis, at), axis, order).node);
  return placed(lowering, sum, 0);
}

struct value face_gradient(struct lowering *lowering, struct scalar f, int order, const struct expression *at) {
  struct value gradient = {.count = lowering->graph->domain.dimensions};
  f = locate(lowering, f, ~0, 0, at);
  for (int axis = 0; axis < gradient.count; axis++) gradient.components[axis] = slope_across(lowering, f, axis, order);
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
  return slope_across(call->lowering, on_own_faces(call->lowering, call->args[0], component, call->at), axis,
                      call_order(call, 1));
}

struct value lower_face_curl(const struct call *call) {
  return antisymmetric(call, circulation_term);
}
