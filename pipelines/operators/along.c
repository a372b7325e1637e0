/* Reductions and running integrals along one axis. */
#include "pipelines/graph/folds.h"
#include "pipelines/graph/packing.h"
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

static int reduce_along(const struct call *call, int f, int location) {
  struct graph *graph = call->graph;
  struct box box = grid_box(&graph->domain, location);
  int axis = call->axis;
  switch (call->variant) {
  case REDUCE_SUM: return build_fold(call, FOLD_SUM, f, location);
  case REDUCE_MEAN:
    return build_with_number(graph, OP_DIVIDE, build_fold(call, FOLD_SUM, f, location), (double)box_size(&box, axis));
  case REDUCE_INTEGRAL:
    if (location >> axis & 1) f = build_multiply(graph, at_end_vertices(graph, axis, build_constant(graph, 0), 0.5), f);
    return build_multiply(graph, call->lowering->spacing[axis], build_fold(call, FOLD_SUM, f, location));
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
    f->node = reduce_along(call, f->node, f->location);
    f->located &= ~(1 << call->axis);
    f->location &= ~(1 << call->axis);
  }
  return value;
}

struct value lower_cumulative(const struct call *call) {
  struct value value = call->args[0];
  for (int c = 0; c < value.count; c++) {
    struct scalar *f = &value.components[c];
    *f = placed_along(call, c);
    f->node = build_multiply(call->graph, call->lowering->spacing[call->axis],
                             build_fold(call, FOLD_RUNNING, f->node, f->location));
  }
  call->lowering->cumulative_calls[call->axis] = call->at;
  return value;
}
