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
    struct value term = bind_edge(scope->lowering, lower_complex(&inner, at->args.at[0]), edge);
    sum.count = term.count;
    for (int c = 0; c < term.count; c++) {
      sum.components[c].node = add_edge(scope->lowering, sum.components[c].node, term.components[c].node, edge);
      if (is_complex(term)) sum.imaginary[c] = add_edge(scope->lowering, sum.imaginary[c], term.imaginary[c], edge);
    }
  }
  return sum;
}

/* What passes an edge as one: a scalar, or on a sphere the eastward and northward parts of a vector. */
struct bundle {
  int count;
  int at[2];
};

static struct bundle single(int node) { return (struct bundle){1, {node}}; }

static struct bundle bundle_from(const struct call *call, struct value value, int first) {
  bool turns = is_sphere(call->graph->domain.mesh) && !first && value.count > 1;
  return (struct bundle){1 + turns, {value.components[first].node, turns ? value.components[1].node : 0}};
}

/* From the basis of the cell beyond an edge into this cell's. */
static struct bundle turned(const struct call *call, struct bundle f, int edge) {
  struct graph *graph = call->graph;
  if (f.count == 1) return f;
  int cosine = mesh_table(call->lowering, EDGE_NORMAL_X, edge + AS_TURN),
      sine = mesh_table(call->lowering, EDGE_NORMAL_Y, edge + AS_TURN);
  int east = build_fma(graph, cosine, f.at[0], build_negate(graph, build_multiply(graph, sine, f.at[1])));
  return (struct bundle){2, {east, build_fma(graph, cosine, f.at[1], build_multiply(graph, sine, f.at[0]))}};
}

static struct bundle beyond(const struct call *call, struct bundle f, int edge, bool with_ghosts) {
  for (int c = 0; c < f.count; c++)
    f.at[c] = with_ghosts ? across(call, f.at[c], edge) : gather(call->lowering, f.at[c], edge);
  return turned(call, f, edge);
}

struct value lower_across(const struct call *call) {
  struct value value = call->args[0];
  int edge = call->scope->edge ? call->scope->edge->index : OPEN_EDGE;
  for (int first = 0; first < value.count;) {
    struct bundle f = beyond(call, bundle_from(call, value, first), edge, true);
    for (int c = 0; c < f.count; c++) {
      value.components[first++].node = f.at[c];
      if (edge == OPEN_EDGE) note_open_edge(call->lowering, f.at[c], call->at);
    }
  }
  return value;
}

static int jump(const struct call *call, struct bundle f, int c, int edge) {
  return build_subtract(call->graph, beyond(call, f, edge, true).at[c], f.at[c]);
}

/* The gradient of least squares. `flags` are those of its weights. */
static int slope(const struct call *call, struct bundle f, int c, int axis, int flags) {
  int sum = 0;
  for (int edge = 0; edge < edge_count(call->lowering); edge++)
    sum = add_weighted(call->lowering, sum, EDGE_GRADIENT_X + axis, edge + flags, jump(call, f, c, edge));
  return sum;
}

/* Plus a table's vector dotted with the gradient, both as the cell beyond has them. */
static int add_from_beyond(const struct call *call, int sum, struct bundle f, int c, enum mesh_quantity quantity,
                           int edge, int flags) {
  struct bundle theirs = {.count = f.count, {f.count == 1 ? sum : 0}};
  for (int d = 0; d < f.count; d++)
    for (int axis = 0; axis < 2; axis++)
      theirs.at[d] = add_weighted(call->lowering, theirs.at[d], quantity + axis,
                                  edge + FROM_BEYOND + (quantity == EDGE_SKEW_X ? REVERSED : 0),
                                  gather(call->lowering, slope(call, f, d, axis, flags), edge));
  return f.count == 1 ? theirs.at[0] : build_accumulate(call->graph, sum, 1, turned(call, theirs, edge).at[c]);
}

/* Plus the flux of the gradient. On a sphere the two cells' gradients have different bases; `folds` saves the tables
 * that this would add, but leaves only the sum over all edges right. */
static int add_flux(const struct call *call, int sum, struct bundle f, int c, int edge, bool folds) {
  bool on_sphere = is_sphere(call->graph->domain.mesh);
  folds &= on_sphere;
  sum =
      add_weighted(call->lowering, sum, EDGE_CONDUCTANCE, edge + (folds ? WITH_OWN_SKEWS : 0), jump(call, f, c, edge));
  for (int axis = 0; axis < 2 && !folds; axis++) {
    int own = slope(call, f, c, axis, 0);
    sum = add_weighted(call->lowering, sum, EDGE_SKEW_X + axis, edge,
                       on_sphere ? own : build_add(call->graph, own, gather(call->lowering, own, edge)));
  }
  return on_sphere ? add_from_beyond(call, sum, f, c, EDGE_SKEW_X, edge, 0) : sum;
}

static bool has_levels(const struct call *call) { return call->graph->domain.dimensions == AXES; }

static int per_area(const struct call *call, int flux) {
  return build_divide(call->graph, flux, mesh_table(call->lowering, CELL_AREA, 0));
}

/* The variant says whether z counts. A sphere's curvature takes a vector over the radius squared. */
struct value lower_mesh_laplace(const struct call *call) {
  struct value value = call->args[0];
  double radius = call->graph->domain.mesh->radius;
  for (int first = 0; first < value.count;) {
    struct bundle f = bundle_from(call, value, first);
    for (int c = 0; c < f.count; c++, first++) {
      int flux = 0;
      for (int edge = 0; edge < edge_count(call->lowering); edge++) flux = add_flux(call, flux, f, c, edge, true);
      int sum = per_area(call, flux);
      if (f.count > 1) sum = build_accumulate(call->graph, sum, -1 / (radius * radius), f.at[c]);
      if (call->variant && has_levels(call))
        sum = build_add(call->graph, sum, second_difference(call, value.components[first], 2, 2).node);
      value.components[first].node = sum;
    }
  }
  return value;
}

/* As on a grid: a wall that gives f takes the mean of the cell's k and its own, and any other takes its own. */
static int k_on_edge(const struct call *call, int k, int f, int edge) {
  struct graph *graph = call->graph;
  if (node_is_uniform(graph, k)) return k;
  bool is_harmonic = !depends_on_solution(call->scope, call->at->args.at[0]);
  int inner = mean_conductivity(graph, is_harmonic, k, gather(call->lowering, k, edge));
  if (!graph->domain.mesh->has_walls) return inner;
  int wall = on_wall(call, k, edge, false), mean = mean_conductivity(graph, is_harmonic, k, wall);
  return by_wall(call->lowering, edge, by_given_value(call, f, edge, mean, wall), inner);
}

struct value lower_mesh_diffuse(const struct call *call) {
  struct graph *graph = call->graph;
  struct value value = call->args[1], upward = {0};
  struct call along_z = *call;
  along_z.variant = true;
  along_z.axis = 2;
  if (has_levels(call)) upward = lower_diffuse(&along_z);
  for (int first = 0; first < value.count;) {
    struct bundle f = bundle_from(call, value, first);
    for (int c = 0; c < f.count; c++, first++) {
      int sum = 0;
      for (int edge = 0; edge < edge_count(call->lowering); edge++) {
        int k = k_on_edge(call, call_scalar(call, 0).node, f.at[c], edge), flux = add_flux(call, 0, f, c, edge, false);
        sum = sum ? build_fma(graph, k, flux, sum) : build_multiply(graph, k, flux);
      }
      value.components[first].node = build_accumulate(graph, upward.components[first].node, 1, per_area(call, sum));
    }
  }
  return value;
}

static int add_own_drift(const struct call *call, int sum, struct bundle f, int c, int edge) {
  for (int axis = 0; axis < 2; axis++)
    sum = add_weighted(call->lowering, sum, EDGE_DRIFT_X + axis, edge, slope(call, f, c, axis, WITHOUT_GHOSTS));
  return sum;
}

/* An edge's drift leads from halfway between its two cells' centres to its midpoint. The gradients here use no ghosts:
 * div must be the adjoint of grad, and cannot know which boundary rule grad's argument has. */
int add_drift(const struct call *call, int sum, int f, int edge) {
  return add_own_drift(call, sum, single(f), 0, edge);
}

/* From a cell's value to that at an edge's midpoint: the two cells' mean, moved there along their gradients. */
static int rise_to_edge(const struct call *call, struct bundle f, int c, int edge) {
  struct graph *graph = call->graph;
  int half = build_times(graph, 0.5, build_subtract(graph, beyond(call, f, edge, false).at[c], f.at[c]));
  int rise = add_from_beyond(call, add_own_drift(call, half, f, c, edge), f, c, EDGE_DRIFT_X, edge, WITHOUT_GHOSTS);
  if (!graph->domain.mesh->has_walls) return rise;
  return by_wall(call->lowering, edge, build_subtract(graph, on_wall(call, f.at[c], edge, true), f.at[c]), rise);
}

/* Green and Gauss's sum. */
static struct value gradient_of(const struct call *call, struct bundle f, int c) {
  struct value gradient = {.count = 2 + has_levels(call)};
  int sums[2] = {0};
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int term = add_weighted(call->lowering, 0, EDGE_LENGTH, edge, rise_to_edge(call, f, c, edge));
    for (int axis = 0; axis < 2; axis++)
      sums[axis] = add_weighted(call->lowering, sums[axis], EDGE_NORMAL_X + axis, edge, term);
  }
  for (int axis = 0; axis < 2; axis++) gradient.components[axis].node = per_area(call, sums[axis]);
  return gradient;
}

struct value lower_mesh_grad(const struct call *call) {
  struct scalar f = call_scalar(call, 0);
  struct value gradient = gradient_of(call, single(f.node), 0);
  if (has_levels(call)) gradient.components[2] = first_difference(call, f, 2, 2);
  return gradient;
}

static struct scalar derivative_term(const struct call *call, int axis, int component) {
  struct value v = call->args[0];
  if (axis == 2)
    return has_levels(call) ? first_difference(call, v.components[component], 2, 2)
                            : (struct scalar){.node = build_constant(call->graph, 0)};
  bool turns = component < 2 && bundle_from(call, v, 0).count > 1;
  return gradient_of(call, bundle_from(call, v, turns ? 0 : component), turns ? component : 0).components[axis];
}

struct value lower_mesh_curl(const struct call *call) {
  return antisymmetric(call, derivative_term);
}

/* A table's vector dotted with v. */
static int project(const struct call *call, enum mesh_quantity quantity, int edge, const int v[2]) {
  int first = add_weighted(call->lowering, 0, quantity, edge, v[0]);
  return add_weighted(call->lowering, first, quantity + 1, edge, v[1]);
}

/* The two cells' mean, or the value at a wall's midpoint. */
static int on_edge(const struct call *call, const int v[2], int c, int edge) {
  int f = v[c];
  bool turns = is_sphere(call->graph->domain.mesh);
  if (node_is_uniform(call->graph, f) && !turns) return f;
  int other =
      turns ? beyond(call, (struct bundle){2, {v[0], v[1]}}, edge, false).at[c] : gather(call->lowering, f, edge);
  int mean = build_times(call->graph, 0.5, build_add(call->graph, f, other));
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
    for (int c = 0; c < 2; c++) excess[c] = build_subtract(call->graph, v[c], on_edge(call, v, c, edge));
    sum = add_weighted(call->lowering, sum, EDGE_DRIFT_X + axis, edge, flux_through(call, edge, excess));
  }
  return build_times(call->graph, 2, sum);
}

/* Minus the adjoint of grad, as fluxes: the integral of v . grad(f) is the sum of each edge's flux times the difference
 * of f across it. In a plane an edge's two cells compute the same flux to the bit, and at a wall the correction
 * cancels. */
struct value lower_mesh_div(const struct call *call) {
  struct value vector = call->args[0];
  if (vector.count < 2) expression_fail(call->at->args.at[0], "div needs a vector; build one with vec(a, b)");
  int v[] = {vector.components[0].node, vector.components[1].node}, own[2], outflow = 0;
  for (int axis = 0; axis < 2; axis++) own[axis] = adjoint_of_drifts(call, v, axis);
  for (int edge = 0; edge < edge_count(call->lowering); edge++) {
    int middle[2], other[2];
    for (int axis = 0; axis < 2; axis++) {
      middle[axis] = on_edge(call, v, axis, edge);
      other[axis] = gather(call->lowering, own[axis], edge);
    }
    int mine = project(call, EDGE_GRADIENT_X, edge + WITHOUT_GHOSTS, own);
    int theirs = project(call, EDGE_GRADIENT_X, edge + WITHOUT_GHOSTS + FROM_BEYOND, other);
    int flux = add_weighted(call->lowering, build_subtract(call->graph, mine, theirs), EDGE_LENGTH, edge,
                            project(call, EDGE_NORMAL_X, edge, middle));
    outflow = edge ? build_add(call->graph, outflow, flux) : flux;
  }
  int sum = per_area(call, outflow);
  if (has_levels(call) && vector.count == AXES)
    sum = build_add(call->graph, sum, first_difference(call, vector.components[2], 2, 2).node);
  return node_value(sum);
}
