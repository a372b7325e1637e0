/* Finite volumes. A sum over edges is written out for each edge that a cell can have. */
#include "pipelines/mesh.h"

static int edge_count(const struct lowering *lowering) { return lowering->graph->mesh->most_edges; }

static int add_edge(struct lowering *lowering, int sum, int term, int edge) {
  struct graph *graph = lowering->graph;
  if (edge >= lowering->graph->mesh->fewest_edges)
    term = build_op(graph, OP_SELECT, mesh_table(lowering, EDGE_LENGTH, edge), term, build_constant(graph, 0));
  return edge ? build_add(graph, sum, term) : term;
}

/* sum + table * factor, where a sum of 0 is empty. Tables are zero for the edges that a cell lacks. */
static int add_weighted(struct lowering *lowering, int sum, enum mesh_quantity quantity, int edge, int factor) {
  int weight = mesh_table(lowering, quantity, edge);
  return sum ? build_fma(lowering->graph, weight, factor, sum) : build_multiply(lowering->graph, weight, factor);
}

struct value lower_over_edges(const struct scope *scope, const struct expression *at) {
  struct value sum = {0};
  struct scope inner = *scope;
  for (int edge = 0; edge < edge_count(scope->lowering); edge++) {
    inner.edge = &(struct edge_scope){.index = edge};
    struct value term = lower_expression(&inner, at->args.at[0]);
    expect_numbers(term, at->args.at[0]);
    sum.count = term.count;
    for (int c = 0; c < term.count; c++)
      sum.parts[c].node = add_edge(scope->lowering, sum.parts[c].node, term.parts[c].node, edge);
  }
  return sum;
}

struct value lower_across(const struct call *call) {
  if (!call->scope->edge) expression_fail(call->at, "across belongs inside over_edges(...)");
  struct value value = call->args[0];
  for (int c = 0; c < value.count; c++)
    value.parts[c].node = across(call, value.parts[c].node, call->scope->edge->index, false);
  return value;
}

static int jump(const struct call *call, int f, int edge) {
  return build_subtract(call->graph, across(call, f, edge, false), f);
}

static int slope(const struct call *call, int f, int axis) {
  int sum = 0;
  for (int edge = 0; edge < edge_count(call->lowering); edge++)
    sum = add_weighted(call->lowering, sum, EDGE_GRADIENT_X + axis, edge, jump(call, f, edge));
  return sum;
}

/* Adds a table's vector times the sum of the gradients on the two sides of an edge. */
static int add_correction(const struct call *call, int sum, enum mesh_quantity quantity, int edge, int f) {
  for (int axis = 0; axis < 2; axis++) {
    int own = slope(call, f, axis);
    sum = add_weighted(call->lowering, sum, quantity + axis, edge,
                       build_add(call->graph, own, gather(call->lowering, own, edge)));
  }
  return sum;
}

static bool has_levels(const struct call *call) { return call->graph->domain.dimensions == AXES; }

static int per_area(const struct call *call, int flux) {
  return build_divide(call->graph, flux, mesh_table(call->lowering, CELL_AREA, 0));
}

/* The variant says whether z counts. */
struct value lower_mesh_laplace(const struct call *call) {
  struct value value = call->args[0];
  for (int c = 0; c < value.count; c++) {
    int f = value.parts[c].node, flux = 0;
    for (int edge = 0; edge < edge_count(call->lowering); edge++) {
      flux = add_weighted(call->lowering, flux, EDGE_CONDUCTANCE, edge, jump(call, f, edge));
      flux = add_correction(call, flux, EDGE_SKEW_X, edge, f);
    }
    int sum = per_area(call, flux);
    if (call->variant && has_levels(call))
      sum = build_add(call->graph, sum, second_difference(call, value.parts[c], 2, 2).node);
    value.parts[c].node = sum;
  }
  return value;
}

struct value lower_mesh_grad(const struct call *call) {
  struct part f = call_scalar(call, 0);
  struct value gradient = {.count = 2 + has_levels(call)};
  for (int axis = 0; axis < 2; axis++) gradient.parts[axis].node = slope(call, f.node, axis);
  if (has_levels(call)) gradient.parts[2] = first_difference(call, f, 2, 2);
  return gradient;
}

struct value lower_mesh_div(const struct call *call) {
  struct value v = call->args[0];
  if (v.count < 2) expression_fail(call->at->args.at[0], "div needs a vector; build one with vec(a, b)");
  int flux = 0;
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int outward = 0;
    for (int axis = 0; axis < 2; axis++) {
      int f = v.parts[axis].node,
          mean = build_times(call->graph, 0.5, build_add(call->graph, f, across(call, f, edge, true)));
      outward = add_weighted(call->lowering, outward, EDGE_NORMAL_X + axis, edge,
                             add_correction(call, mean, EDGE_DRIFT_X, edge, f));
    }
    flux = add_weighted(call->lowering, flux, EDGE_LENGTH, edge, outward);
  }
  int sum = per_area(call, flux);
  if (has_levels(call) && v.count == AXES)
    sum = build_add(call->graph, sum, first_difference(call, v.parts[2], 2, 2).node);
  return node_value(sum);
}
