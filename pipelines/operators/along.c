/* Reductions and running integrals along one axis. */
#include "pipelines/graph/folds.h"
#include "pipelines/graph/packing.h"
#include "pipelines/lower/bent.h"
#include "pipelines/lower/extent.h"
#include "pipelines/operators/operators.h"

static int build_fold(const struct call *call, enum fold kind, int f, int location) {
  struct graph *graph = call->graph;
  int bit = 1 << call->axis, lacks = constant_axes(graph, f) & ~bit;
  struct node node = {.op = OP_TERMS,
                      .args = {build_convert(graph, f, graph->domain.single)},
                      .axis = call->axis,
                      .fold = kind,
                      .location = location & bit,
                      .packing = packing_without(graph, lacks),
                      .single = graph->domain.single};
  node.args[0] = graph_intern(graph, node);
  node.op = OP_FOLD;
  if (kind != FOLD_RUNNING) node.packing = packing_without(graph, lacks | bit);
  return graph_intern(graph, node);
}

/* The length of each point's share of the line, as a positive number in the coordinate's units. */
static int share_of_line(const struct call *call, struct scalar f, int order) {
  struct lowering *lowering = call->lowering;
  if (is_bent(lowering, call->axis))
    return bent_node(lowering, (struct bent_array){BENT_LENGTH, call->axis, .order = order});
  int span = span_of(lowering, call->axis, half_of(lowering, f, call->axis), 0, order);
  return line_direction(call->graph, call->axis) < 0 ? build_negate(call->graph, span) : span;
}

static int integrate(const struct call *call, enum fold kind, struct scalar f, int order) {
  struct graph *graph = call->graph;
  int share = share_of_line(call, f, order);
  if (node_is_uniform(graph, share)) return build_multiply(graph, share, build_fold(call, kind, f.node, f.location));
  return build_fold(call, kind, build_multiply(graph, share, f.node), f.location);
}

static int reduce_along(const struct call *call, struct scalar scalar) {
  struct graph *graph = call->graph;
  int f = scalar.node, location = scalar.location;
  struct box box = grid_box(&graph->domain, location);
  int axis = call->axis;
  switch (call->variant) {
  case REDUCE_SUM: return build_fold(call, FOLD_SUM, f, location);
  case REDUCE_MEAN:
    return build_with_number(graph, OP_DIVIDE, build_fold(call, FOLD_SUM, f, location), (double)box_size(&box, axis));
  case REDUCE_INTEGRAL:
    if (location >> axis & 1)
      scalar.node = build_multiply(graph, at_end_vertices(graph, axis, build_constant(graph, 0), 0.5), f);
    return integrate(call, FOLD_SUM, scalar, call->lowering->order);
  case REDUCE_MIN: return build_negate(graph, build_fold(call, FOLD_LARGEST, build_negate(graph, f), location));
  default: return build_fold(call, FOLD_LARGEST, f, location);
  }
}

static struct scalar placed_along(const struct call *call, int component) {
  struct scalar f = call->args[0].components[component];
  if (!can_pack(call->graph)) expression_fail(call->at, "%s needs a grid without `storage`", call->at->name);
  f.differenced = 0;
  return locate(call->lowering, f, 1 << call->axis & ~f.located, call->lowering->pipeline->location, call->at);
}

struct value lower_along(const struct call *call) {
  struct value value = call->args[0];
  if (call->variant == REDUCE_MIN || call->variant == REDUCE_MAX) call_scalar(call, 0);
  for (int c = 0; c < value.count; c++) {
    struct scalar *f = &value.components[c];
    *f = placed_along(call, c);
    f->node = reduce_along(call, *f);
    f->located &= ~(1 << call->axis);
    f->location &= ~(1 << call->axis);
  }
  return value;
}

/* A running sum ends in the middle of a point's share. This is the way on from there to the point. */
static int off_centre(const struct call *call, struct scalar f) {
  struct graph *graph = call->graph;
  int axis = call->axis, half = half_of(call->lowering, f, axis), sum = 0;
  for (int k = -1; k <= 1; k++)
    sum = build_accumulate(graph, sum, line_direction(graph, axis) * (k ? -0.5 : 1),
                           line_position(call->lowering, axis, half, k / 2.0));
  return sum;
}

struct value lower_cumulative(const struct call *call) {
  struct value value = call->args[0];
  for (int c = 0; c < value.count; c++) {
    struct scalar *f = &value.components[c];
    *f = placed_along(call, c);
    int sum = integrate(call, FOLD_RUNNING, *f, 2);
    f->node =
        is_stretched(call->lowering, call->axis) ? build_fma(call->graph, off_centre(call, *f), f->node, sum) : sum;
  }
  call->lowering->cumulative_calls[call->axis] = call->at;
  return value;
}

int largest_along(struct graph *graph, int f, int axis) {
  return build_fold(&(struct call){.graph = graph, .axis = axis}, FOLD_LARGEST, f, 0);
}
