/* Vector algebra and vector calculus. On a line, a scalar is a vector of one component. */
#include "pipelines/operators/faces.h"
#include "pipelines/operators/turning.h"

struct value vector_argument(const struct call *call, int index, int least) {
  struct value value = call->args[index];
  if (value.count < least)
    expression_fail(call->at->args.at[index], "%s needs a vector of at least %d components; build one with vec(a, b)",
                    call->at->name, least);
  return value;
}

static void expect_alike(const struct call *call) {
  if (call->args[0].count != call->args[1].count)
    expression_fail(call->at, "%s needs two vectors of one length, not of %d and %d", call->at->name,
                    call->args[0].count, call->args[1].count);
}

struct value lower_vec(const struct call *call) {
  struct value vector = {.count = call->count};
  for (int i = 0; i < call->count; i++) vector.components[i] = call_scalar(call, i);
  return vector;
}

static struct scalar dot_product(const struct call *call, struct value a, struct value b) {
  struct scalar sum = combine(call->lowering, OP_MULTIPLY, a.components[0], b.components[0], call->at);
  for (int i = 1; i < a.count; i++) sum = combine_fma(call->lowering, a.components[i], b.components[i], sum, call->at);
  return sum;
}

struct value lower_dot(const struct call *call) {
  expect_alike(call);
  return scalar_value(dot_product(call, call->args[0], call->args[1]));
}

struct value lower_norm(const struct call *call) {
  struct scalar square = dot_product(call, call->args[0], call->args[0]);
  square.node = build_op(call->graph, OP_SQRT, square.node, 0, 0);
  return scalar_value(square);
}

struct value antisymmetric(const struct call *call, struct scalar (*term)(const struct call *, int, int)) {
  struct value result = {.count = vector_argument(call, 0, 2).count == AXES ? AXES : 1};
  for (int i = 0; i < result.count; i++) {
    int first = result.count == 1 ? 0 : (i + 1) % AXES, second = (first + 1) % AXES;
    struct scalar positive = term(call, first, second);
    result.components[i] = combine(call->lowering, OP_SUBTRACT, positive, term(call, second, first), call->at);
  }
  return result;
}

static struct scalar product_term(const struct call *call, int i, int j) {
  return combine(call->lowering, OP_MULTIPLY, call->args[0].components[i], call->args[1].components[j], call->at);
}

struct value lower_cross(const struct call *call) {
  expect_alike(call);
  return antisymmetric(call, product_term);
}

static struct scalar derivative_term(const struct call *call, int axis, int component) {
  if (axis >= call->graph->domain.dimensions) return (struct scalar){.node = build_constant(call->graph, 0)};
  return first_difference(call, call->args[0].components[component], axis, call_order(call, 1));
}

/* Per unit of length, and with the turning of the basis. */
static struct scalar curved_term(const struct call *call, int axis, int component) {
  struct value v = placed_vector(call->lowering, call->args[0], call->at);
  struct scalar term = v.components[component];
  int turning = turning_along(call->lowering, v, component, axis);
  term.node = axis < call->graph->domain.dimensions ? first_difference(call, term, axis, call_order(call, 1)).node : 0;
  if (turning) term.node = build_accumulate(call->graph, term.node, 1, turning);
  term.node = term.node ? over_scale(call->lowering, term, axis) : build_constant(call->graph, 0);
  return term;
}

struct value lower_curl(const struct call *call) {
  if (lies_on_faces(call->lowering, call->args[0])) return lower_face_curl(call);
  return antisymmetric(call, is_curved(call->lowering) ? curved_term : derivative_term);
}

struct value lower_grad(const struct call *call) {
  struct value gradient = {.count = call->graph->domain.dimensions};
  call_scalar(call, 0);
  for (int axis = 0; axis < gradient.count; axis++) {
    gradient.components[axis] = derivative_term(call, axis, 0);
    gradient.components[axis].node = over_scale(call->lowering, gradient.components[axis], axis);
  }
  return gradient;
}

static struct scalar add_term(const struct call *call, struct scalar sum, struct scalar term) {
  if (!sum.node) return term;
  return combine_fma(call->lowering, (struct scalar){.node = build_constant(call->graph, 1)}, term, sum, call->at);
}

/* A central difference is a difference of fluxes already, where they all have one area. */
static struct scalar outflow_along(const struct call *call, struct value v, int axis) {
  struct lowering *lowering = call->lowering;
  int order = call_order(call, 1);
  struct scalar f = v.components[axis];
  if (!has_varying_area(lowering, axis)) {
    f = central_difference(call, f, axis, order, span_of(lowering, axis, half_of(lowering, f, axis), 0, order));
    f.node = over_mean_scale(lowering, f, axis, order);
    return f;
  }
  v = placed_vector(lowering, v, call->at);
  struct scalar flow = balanced_flow(lowering, v, axis, false, order);
  f = v.components[axis];
  f.node = staggered_sum(call->graph, flow.node, axis, 2, flow.location >> axis & 1);
  f.node = per_volume(lowering, f, axis, order);
  return f;
}

struct value lower_div(const struct call *call) {
  int dimensions = call->graph->domain.dimensions;
  struct value v = vector_argument(call, 0, dimensions);
  if (lies_on_faces(call->lowering, v))
    return scalar_value(face_divergence(call->lowering, v, call_order(call, 1), call->at));
  struct scalar sum = {0};
  for (int axis = 0; axis < dimensions; axis++) sum = add_term(call, sum, outflow_along(call, v, axis));
  return scalar_value(sum);
}

/* The gradient's component i, of the divergence's term j. That term is the slope of v plus its share of the area's. */
static struct scalar graddiv_term(const struct call *call, struct scalar v, int i, int j, int order) {
  struct lowering *lowering = call->lowering;
  if (!is_curved(lowering))
    return i == j ? second_difference(call, v, i, order)
                  : first_difference(call, first_difference(call, v, GREATER(i, j), order), LESSER(i, j), order);
  struct scalar inner = v;
  int growth = area_growth(lowering, v, j), sum = i == j ? second_difference(call, v, i, order).node : 0;
  inner.node = i == j ? 0 : first_difference(call, v, j, order).node;
  if (growth) inner.node = build_accumulate(call->graph, inner.node, 1, build_multiply(call->graph, growth, v.node));
  if (inner.node && i != j) inner.node = over_scale(lowering, inner, j);
  if (inner.node) sum = build_accumulate(call->graph, sum, 1, first_difference(call, inner, i, order).node);
  v.node = sum;
  if (i == j) v.node = over_scale(lowering, v, j);
  v.node = over_scale(lowering, v, i);
  return v;
}

struct value lower_graddiv(const struct call *call) {
  int dimensions = call->graph->domain.dimensions, order = call_order(call, 1);
  struct value v = vector_argument(call, 0, dimensions), result = {.count = v.count};
  for (int i = dimensions; i < v.count; i++) result.components[i].node = build_constant(call->graph, 0);
  if (lies_on_faces(call->lowering, v)) {
    struct value gradient =
        face_gradient(call->lowering, face_divergence(call->lowering, v, order, call->at), order, call->at);
    for (int i = 0; i < dimensions; i++) result.components[i] = gradient.components[i];
    return result;
  }
  for (int i = 0; i < dimensions; i++) {
    for (int j = 0; j < dimensions; j++)
      result.components[i] = add_term(call, result.components[i], graddiv_term(call, v.components[j], i, j, order));
  }
  return result;
}
