/* Finite volumes. A sum over edges is written out for each edge that a cell can have. */
#include "pipelines/operators/mesh_operators.h"
#include "pipelines/lower/complex.h"

static int edge_count(const struct lowering *lowering) { return lowering->graph->domain.mesh->most_edges; }

static int add_edge(struct lowering *lowering, int sum, int term, int edge) {
  struct graph *graph = lowering->graph;
  if (edge >= lowering->graph->domain.mesh->fewest_edges)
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
    struct value term = lower_complex(&inner, at->args.at[0]);
    sum.count = term.count;
    for (int c = 0; c < term.count; c++) {
      sum.components[c].node = add_edge(scope->lowering, sum.components[c].node, term.components[c].node, edge);
      if (is_complex(term)) sum.imaginary[c] = add_edge(scope->lowering, sum.imaginary[c], term.imaginary[c], edge);
    }
  }
  return sum;
}

struct value lower_across(const struct call *call) {
  if (!call->scope->edge) expression_fail(call->at, "across belongs inside over_edges(...)");
  struct value value = call->args[0];
  for (int c = 0; c < value.count; c++)
    value.components[c].node = across(call, value.components[c].node, call->scope->edge->index);
  return value;
}

static int jump(const struct call *call, int f, int edge) {
  return build_subtract(call->graph, across(call, f, edge), f);
}

/* The gradient of least squares. `flags` are those of its weights. */
static int slope(const struct call *call, int f, int axis, int flags) {
  int sum = 0;
  for (int edge = 0; edge < edge_count(call->lowering); edge++)
    sum = add_weighted(call->lowering, sum, EDGE_GRADIENT_X + axis, edge + flags, jump(call, f, edge));
  return sum;
}

static int add_skew(const struct call *call, int sum, int f, int edge) {
  for (int axis = 0; axis < 2; axis++) {
    int own = slope(call, f, axis, 0);
    sum = add_weighted(call->lowering, sum, EDGE_SKEW_X + axis, edge,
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
    int f = value.components[c].node, flux = 0;
    for (int edge = 0; edge < edge_count(call->lowering); edge++) {
      flux = add_weighted(call->lowering, flux, EDGE_CONDUCTANCE, edge, jump(call, f, edge));
      flux = add_skew(call, flux, f, edge);
    }
    int sum = per_area(call, flux);
    if (call->variant && has_levels(call))
      sum = build_add(call->graph, sum, second_difference(call, value.components[c], 2, 2).node);
    value.components[c].node = sum;
  }
  return value;
}

/* An edge's drift leads from halfway between its two cells' centres to its midpoint. The gradients here use no ghosts:
 * div must be the adjoint of grad, and cannot know which boundary rule grad's argument has. */
int add_drift(const struct call *call, int sum, int f, int edge) {
  for (int axis = 0; axis < 2; axis++)
    sum = add_weighted(call->lowering, sum, EDGE_DRIFT_X + axis, edge, slope(call, f, axis, WITHOUT_GHOSTS));
  return sum;
}

/* From a cell's value to that at an edge's midpoint: the two cells' mean, moved there along their gradients. */
static int rise_to_edge(const struct call *call, int f, int edge) {
  struct lowering *lowering = call->lowering;
  int half = build_times(call->graph, 0.5, build_subtract(call->graph, gather(lowering, f, edge), f));
  int rise = add_drift(call, half, f, edge);
  for (int axis = 0; axis < 2; axis++)
    rise = add_weighted(lowering, rise, EDGE_DRIFT_X + axis, edge + FROM_BEYOND,
                        gather(lowering, slope(call, f, axis, WITHOUT_GHOSTS), edge));
  if (!call->graph->domain.mesh->has_walls) return rise;
  return by_wall(lowering, edge, build_subtract(call->graph, on_wall(call, f, edge, true), f), rise);
}

/* Green and Gauss's sum. */
struct value lower_mesh_grad(const struct call *call) {
  struct scalar f = call_scalar(call, 0);
  struct value gradient = {.count = 2 + has_levels(call)};
  int sums[2] = {0};
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int term = add_weighted(call->lowering, 0, EDGE_LENGTH, edge, rise_to_edge(call, f.node, edge));
    for (int axis = 0; axis < 2; axis++)
      sums[axis] = add_weighted(call->lowering, sums[axis], EDGE_NORMAL_X + axis, edge, term);
  }
  for (int axis = 0; axis < 2; axis++) gradient.components[axis].node = per_area(call, sums[axis]);
  if (has_levels(call)) gradient.components[2] = first_difference(call, f, 2, 2);
  return gradient;
}

/* A table's vector dotted with v. */
static int project(const struct call *call, enum mesh_quantity quantity, int edge, const int v[2]) {
  int first = add_weighted(call->lowering, 0, quantity, edge, v[0]);
  return add_weighted(call->lowering, first, quantity + 1, edge, v[1]);
}

/* The two cells' mean, or the value at a wall's midpoint. */
static int on_edge(const struct call *call, int f, int edge) {
  if (node_is_uniform(call->graph, f)) return f;
  int mean = build_times(call->graph, 0.5, build_add(call->graph, f, gather(call->lowering, f, edge)));
  return call->graph->domain.mesh->has_walls ? by_wall(call->lowering, edge, on_wall(call, f, edge, false), mean)
                                             : mean;
}

static int flux_through(const struct call *call, int edge, const int v[2]) {
  return add_weighted(call->lowering, 0, EDGE_LENGTH, edge, project(call, EDGE_NORMAL_X, edge, v));
}

/* In the integral of v . grad(f), the factor of a cell's gradient of least squares. */
static int adjoint_of_drifts(const struct call *call, const int v[2], int axis) {
  int sum = 0;
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int excess[2];
    for (int c = 0; c < 2; c++) excess[c] = build_subtract(call->graph, v[c], on_edge(call, v[c], edge));
    sum = add_weighted(call->lowering, sum, EDGE_DRIFT_X + axis, edge, flux_through(call, edge, excess));
  }
  return build_times(call->graph, 2, sum);
}

/* Minus the adjoint of grad, as fluxes: the integral of v . grad(f) is the sum of each edge's flux times the difference
 * of f across it. An edge's two cells compute the same flux to the bit, and at a wall the correction cancels. */
struct value lower_mesh_div(const struct call *call) {
  struct value vector = call->args[0];
  if (vector.count < 2) expression_fail(call->at->args.at[0], "div needs a vector; build one with vec(a, b)");
  int v[] = {vector.components[0].node, vector.components[1].node}, own[2], outflow = 0;
  for (int axis = 0; axis < 2; axis++) own[axis] = adjoint_of_drifts(call, v, axis);
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int middle[2], beyond[2];
    for (int axis = 0; axis < 2; axis++) {
      middle[axis] = on_edge(call, v[axis], edge);
      beyond[axis] = gather(call->lowering, own[axis], edge);
    }
    int mine = project(call, EDGE_GRADIENT_X, edge + WITHOUT_GHOSTS, own);
    int theirs = project(call, EDGE_GRADIENT_X, edge + WITHOUT_GHOSTS + FROM_BEYOND, beyond);
    int flux = add_weighted(call->lowering, build_subtract(call->graph, mine, theirs), EDGE_LENGTH, edge,
                            project(call, EDGE_NORMAL_X, edge, middle));
    outflow = edge ? build_add(call->graph, outflow, flux) : flux;
  }
  int sum = per_area(call, outflow);
  if (has_levels(call) && vector.count == AXES)
    sum = build_add(call->graph, sum, first_difference(call, vector.components[2], 2, 2).node);
  return node_value(sum);
}
